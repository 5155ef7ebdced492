assay_library(features/research)
assay_library(features/research/tools
  USES features/reports/gates features/reports/tools features/research platform/store
       query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/research/module
  USES features/reports/module features/research/tools toolkit
  OPTIMISE -Os)
