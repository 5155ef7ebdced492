assay_library(query/policy USES query/engine query/sql)
