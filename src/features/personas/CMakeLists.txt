assay_library(features/personas USES base/content base/yaml LINKS yaml-cpp OPTIMISE -Os)
assay_library(features/personas/tools
  USES features/catalog/finder features/marketing/tools features/personas features/research/tools
       features/stories/tools server/mcp toolkit
  OPTIMISE -Os)
