assay_library(features/sql_metrics
  USES base/calendar features/catalog features/semantic/layer features/snapshots
       features/snapshots/pivot query/engine query/guard query/sql query/sql/text query/warehouse
       query/warehouse/copies)
assay_library(features/sql_metrics/declared
  USES base/config features/snapshots features/sql_metrics features/sql_metrics/tools
       query/warehouse toolkit
  OPTIMISE -Os)
assay_library(features/sql_metrics/editing
  USES features/snapshots features/sql_metrics query/warehouse)
assay_library(features/sql_metrics/tools
  USES base/calendar features/catalog/finder features/catalog/tools features/snapshots/pivot
       features/snapshots/tools features/sql_metrics features/sql_metrics/editing query/warehouse
       server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/sql_metrics/module
  USES features/catalog/module features/semantic/module features/snapshots/module
       features/sql_metrics/declared features/sql_metrics/tools toolkit
  OPTIMISE -Os)
