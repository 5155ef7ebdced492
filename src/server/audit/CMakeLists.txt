assay_library(server/audit USES platform/journal query/sql server/mcp)
