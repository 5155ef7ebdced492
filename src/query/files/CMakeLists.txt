assay_library(query/files USES query/sql)
