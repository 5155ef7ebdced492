assay_library(query/files
  USES base/calendar query/sql
  LINKS ${LZ4} simdjson::simdjson ${SNAPPY} ZLIB::ZLIB ${ZSTD})
assay_library(query/files/conversion USES query/files query/sql)
