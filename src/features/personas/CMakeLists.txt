assay_library(features/personas USES base/content base/yaml LINKS yaml-cpp OPTIMISE -Os)
assay_library(features/personas/tools
  USES features/catalog/finder features/personas platform/store server/mcp toolkit
  OPTIMISE -Os)
