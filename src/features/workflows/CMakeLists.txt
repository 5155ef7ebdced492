assay_library(features/workflows
  USES features/catalog/tools features/personas features/personas/tools toolkit
  OPTIMISE -Os)
