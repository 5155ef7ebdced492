assay_library(features/reports USES platform/store query/warehouse server/mcp)
assay_library(features/reports/charts
  USES features/reports features/reports/figures query/warehouse
  LINKS ${CCTZ})
assay_library(features/reports/claims
  USES features/reports/claims/binding features/reports/claims/data features/reports/claims/syntax
       features/reports/figures)
assay_library(features/reports/claims/binding
  USES features/reports/claims/data features/reports/claims/syntax)
assay_library(features/reports/claims/data
  USES features/reports features/reports/claims/language features/reports/figures platform/search
       query/warehouse)
assay_library(features/reports/claims/language USES platform/search)
assay_library(features/reports/claims/syntax
  USES features/reports/claims/data features/reports/claims/language features/reports/figures
       platform/search)
assay_library(features/reports/figures
  USES features/reports query/sql query/warehouse query/warehouse/copies)
assay_library(features/reports/gates
  USES features/reports features/reports/charts query/sql query/warehouse)
assay_library(features/reports/page
  USES features/reports features/reports/charts features/reports/claims features/reports/figures
  LINKS ${CMARK_GFM_EXTENSIONS} ${CMARK_GFM})
assay_library(features/reports/tools
  USES features/reports features/reports/charts features/reports/figures features/reports/gates
       features/reports/page query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/reports/module
  USES base/web features/catalog/module features/reports/studio features/reports/tools
       features/semantic/module toolkit
  OPTIMISE -Os)
assay_library(features/reports/studio
  USES features/reports/claims/language features/reports/tools server/auth)
