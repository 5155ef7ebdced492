assay_library(features/personas USES features/packs LINKS yaml-cpp OPTIMISE -Os)
assay_library(features/personas/tools USES features/personas platform/store server/mcp OPTIMISE -Os)
assay_library(features/personas/module
  USES features/packs/module features/personas features/personas/tools toolkit
  OPTIMISE -Os)
