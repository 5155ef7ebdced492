assay_library(platform/journal USES platform/store)
