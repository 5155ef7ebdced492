assay_library(compat/praxis
  USES features/catalog/tools features/semantic/layer features/semantic/tools server/mcp toolkit
  OPTIMISE -Os)
