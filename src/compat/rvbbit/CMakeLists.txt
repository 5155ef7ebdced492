assay_library(compat/rvbbit USES features/dashboards/tools server/mcp OPTIMISE -Os)
assay_library(compat/rvbbit/module
  USES base/content compat/rvbbit features/alerts/module features/apps/module
       features/catalog/module features/dashboards/module features/documents/module
       features/snapshots/module features/sql_metrics/module features/sql_tools toolkit
  OPTIMISE -Os)
