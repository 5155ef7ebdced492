assay_library(query/sql)
assay_library(query/sql/postgres USES query/sql LINKS ${PG_QUERY})
assay_library(query/sql/text USES query/engine query/sql query/sql/postgres)
assay_library(query/sql/translation USES query/sql query/sql/postgres OPTIMISE -Os)
