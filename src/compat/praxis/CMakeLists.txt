assay_library(compat/praxis
  USES features/semantic/layer features/semantic/tools server/mcp toolkit
  OPTIMISE -Os)
assay_library(compat/praxis/module
  USES base/content compat/praxis features/semantic/module toolkit
  OPTIMISE -Os)
