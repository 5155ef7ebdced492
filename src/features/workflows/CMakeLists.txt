assay_library(features/workflows
  USES features/marketing/tools features/personas features/reports/tools features/research/tools
       features/stories/tools server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/workflows/module
  USES features/marketing/module features/personas/module features/research/module
       features/stories/module features/workflows toolkit
  OPTIMISE -Os)
