assay_library(toolkit USES query/warehouse query/warehouse/copies server/mcp)
