assay_library(features/workflows
  USES features/marketing/tools features/personas features/personas/tools features/research/tools
       features/stories/tools server/mcp toolkit
  OPTIMISE -Os)
