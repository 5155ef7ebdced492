assay_library(features/alerts
  USES base/http base/yaml features/snapshots features/sql_metrics platform/store
       platform/watched_files query/sql query/warehouse
  LINKS yaml-cpp)
assay_library(features/alerts/tools
  USES base/calendar features/alerts features/snapshots/tools features/sql_metrics/tools
       query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/alerts/module
  USES features/alerts features/alerts/tools features/sql_metrics/module toolkit
  OPTIMISE -Os)
