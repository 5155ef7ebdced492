assay_library(features/custom_tools
  USES base/yaml features/catalog/finder features/packs query/engine/clickhouse query/sql
       query/warehouse server/mcp toolkit
  LINKS yaml-cpp OPTIMISE -Os)
assay_library(features/custom_tools/module
  USES features/catalog/module features/custom_tools features/packs/module features/personas/module
       features/personas/tools toolkit
  OPTIMISE -Os)
