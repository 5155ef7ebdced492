assay_library(server/mcp USES platform/search)
