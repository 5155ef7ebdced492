assay_library(app
  USES base/config base/content base/http compat/cerebro features/documents
       features/operations features/policy/inspection features/policy/module features/reports/figures
       features/reports/module features/research/module features/snapshots features/sql_metrics
       features/sql_metrics/module features/sql_tools/module platform/backup platform/store
       platform/store/postgres query/engine/embedded query/engine/postgres query/sources
       query/warehouse query/warehouse/copies server/audit server/auth server/mcp server/serving
       toolkit
  LINKS CLI11::CLI11 OPTIMISE -Os)
assay_link_modules(assay_app)
