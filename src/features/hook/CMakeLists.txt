assay_library(features/hook USES base/http query/engine query/warehouse server/mcp OPTIMISE -Os)
assay_library(features/hook/module USES base/http features/hook toolkit OPTIMISE -Os)
