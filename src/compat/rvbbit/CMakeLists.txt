assay_library(compat/rvbbit USES server/mcp OPTIMISE -Os)
