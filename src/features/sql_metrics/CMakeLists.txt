assay_library(features/sql_metrics
  USES base/calendar features/catalog features/semantic/layer features/snapshots query/engine
       query/guard query/sql query/sql/text query/warehouse query/warehouse/copies)
assay_library(features/sql_metrics/editing USES features/snapshots features/sql_metrics)
assay_library(features/sql_metrics/tools
  USES base/calendar features/catalog/finder features/catalog/tools features/snapshots
       features/sql_metrics features/sql_metrics/editing query/warehouse server/mcp toolkit
  OPTIMISE -Os)
