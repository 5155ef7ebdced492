assay_library(server/auth USES base/http platform/store LINKS OpenSSL::Crypto)
assay_library(server/auth/authentication USES server/auth server/auth/oauth)
assay_library(server/auth/oauth USES platform/store server/auth)
