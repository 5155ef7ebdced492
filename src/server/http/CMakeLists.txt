assay_library(server/http)
assay_library(server/http/routes
  USES server/audit server/auth server/auth/authentication server/http server/mcp server/telemetry)
