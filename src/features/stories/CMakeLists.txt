assay_library(features/stories)
assay_library(features/stories/tools
  USES features/reports/tools features/stories platform/store server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/stories/module
  USES features/reports/module features/stories/tools toolkit
  OPTIMISE -Os)
