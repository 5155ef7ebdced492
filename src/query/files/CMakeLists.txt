assay_library(query/files USES base/calendar query/sql)
