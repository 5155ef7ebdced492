assay_library(query/groups USES query/sql query/sql/text)
