assay_library(features/research)
assay_library(features/research/tools
  USES features/reports/gates features/reports/tools features/research platform/store server/mcp
       toolkit
  OPTIMISE -Os)
