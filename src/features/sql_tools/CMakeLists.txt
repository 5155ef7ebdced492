assay_library(features/sql_tools
  USES query/warehouse query/warehouse/copies query/warehouse/sandbox server/mcp toolkit)
assay_library(features/sql_tools/module
  USES features/sql_tools query/warehouse query/warehouse/sandbox toolkit
  OPTIMISE -Os)
