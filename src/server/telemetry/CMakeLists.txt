assay_library(server/telemetry USES server/audit server/mcp LINKS ${PROMETHEUS_CORE})
