assay_library(features/operations USES platform/journal server/mcp OPTIMISE -Os)
