assay_library(server/serving
  USES base/config base/http server/auth server/auth/authentication server/http
  OPTIMISE -Os)
