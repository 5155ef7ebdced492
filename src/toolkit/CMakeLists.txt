assay_library(toolkit
  USES base/config platform/journal platform/store query/sources query/warehouse
       query/warehouse/copies server/auth server/http/routes server/mcp server/serving)
