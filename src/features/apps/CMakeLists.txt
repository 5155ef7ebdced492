assay_library(features/apps
  USES base/calendar features/catalog/finder features/catalog/tools features/dashboards/tools
       features/reports/figures features/reports/tools features/research/tools
       features/semantic/tree query/engine server/auth server/mcp toolkit
  OPTIMISE -Os)
