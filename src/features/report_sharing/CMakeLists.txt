assay_library(features/report_sharing/reruns
  USES base/calendar features/reports features/reports/claims/language features/reports/figures
       features/reports/page features/reports/tools platform/store query/sql query/warehouse
       server/mcp toolkit)
assay_library(features/report_sharing/files
  USES features/dashboards/capture features/reports features/reports/figures features/reports/page
       query/warehouse/copies query/warehouse/xlsx)
assay_library(features/report_sharing/schedules
  USES base/calendar features/alerts features/report_sharing/files features/report_sharing/reruns
       features/reports/page features/reports/tools platform/store server/auth
       server/auth/authentication server/mcp toolkit)
assay_library(features/report_sharing/tools
  USES features/dashboards/capture features/report_sharing/files
       features/report_sharing/reruns features/report_sharing/schedules features/reports/tools toolkit
  OPTIMISE -Os)
assay_library(features/report_sharing/module
  USES features/alerts/module features/dashboards/module features/report_sharing/reruns
       features/report_sharing/tools features/reports/module toolkit
  OPTIMISE -Os)
