assay_library(query/files USES query/sql)
assay_library(query/files/conversion
  USES query/files query/files/parquet query/files/text query/files/values query/sql)
assay_library(query/files/options
  USES base/calendar base/config query/files query/files/values
  OPTIMISE -Os)
assay_library(query/files/parquet
  USES query/files query/files/values
  LINKS ${LZ4} ${SNAPPY} ZLIB::ZLIB ${ZSTD})
assay_library(query/files/text USES query/files query/files/values LINKS simdjson::simdjson)
assay_library(query/files/values USES base/calendar query/files query/sql)
assay_ignore_string_overruns(assay_query_files_values)
