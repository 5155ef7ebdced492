assay_library(features/apps
  USES base/calendar features/catalog/finder features/catalog/tools features/reports/figures
       features/reports/tools features/research/tools features/semantic/tree query/engine
       server/auth server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/apps/module
  USES base/web features/apps features/catalog/module features/reports/module
       features/research/module features/sql_metrics/module toolkit
  OPTIMISE -Os)
