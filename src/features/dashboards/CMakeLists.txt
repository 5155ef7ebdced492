assay_library(features/dashboards USES platform/store server/auth)
assay_library(features/dashboards/capture USES server/mcp LINKS ${SECCOMP})
assay_library(features/dashboards/tools
  USES base/content features/dashboards features/dashboards/capture query/warehouse
       query/warehouse/copies server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/dashboards/module
  USES base/web features/dashboards/tools query/warehouse toolkit
  OPTIMISE -Os)
