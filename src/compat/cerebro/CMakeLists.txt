assay_library(compat/cerebro
  USES features/reports/tools features/research/tools query/warehouse server/mcp
  OPTIMISE -Os)
assay_library(compat/cerebro/scaffold
  USES base/yaml features/catalog/finder features/catalog/tools server/mcp toolkit
  LINKS yaml-cpp OPTIMISE -Os)
