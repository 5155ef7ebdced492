assay_library(features/documents USES platform/search platform/store LINKS ${GUMBO})
assay_ignore_string_overruns(assay_features_documents)
assay_starts_children(assay_features_documents)
assay_library(features/documents/tools
  USES base/calendar features/catalog/finder features/catalog/tools features/documents
       query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/documents/module
  USES features/catalog/module features/documents/tools toolkit
  OPTIMISE -Os)
