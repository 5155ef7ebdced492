assay_library(features/table_options
  USES query/files query/files/options query/sources query/warehouse server/mcp toolkit)
assay_library(features/table_options/module
  USES features/table_options query/sources toolkit
  OPTIMISE -Os)
