assay_library(platform/backup USES platform/journal platform/store platform/store/postgres)
