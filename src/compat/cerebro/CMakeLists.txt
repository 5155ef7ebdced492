assay_library(compat/cerebro
  USES features/reports/tools features/research/tools query/warehouse server/http/routes server/mcp
       server/telemetry
  LINKS ${PROMETHEUS_CORE} OPTIMISE -Os)
assay_library(compat/cerebro/scaffold
  USES base/yaml features/catalog/finder features/catalog/tools server/mcp toolkit
  LINKS yaml-cpp OPTIMISE -Os)
assay_library(compat/cerebro/module
  USES compat/cerebro features/evm/module features/grafana/module features/reports/module toolkit
  OPTIMISE -Os)
assay_library(compat/cerebro/scaffold/module
  USES compat/cerebro/scaffold features/catalog/module toolkit
  OPTIMISE -Os)
