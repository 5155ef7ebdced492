assay_library(features/apps USES platform/store server/auth server/mcp OPTIMISE -Os)
assay_library(features/apps/module
  USES base/web features/apps features/sql_metrics/module toolkit
  OPTIMISE -Os)
