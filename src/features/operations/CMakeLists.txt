assay_library(features/operations USES platform/journal query/warehouse server/mcp toolkit OPTIMISE -Os)
assay_library(features/operations/module USES features/operations server/mcp toolkit OPTIMISE -Os)
