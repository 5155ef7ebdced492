assay_library(features/grafana
  USES base/http platform/store query/warehouse server/mcp
  OPTIMISE -Os)
assay_library(features/grafana/module USES features/grafana toolkit OPTIMISE -Os)
