assay_library(query/files USES base/calendar query/sql LINKS ${LZ4} ${SNAPPY} ZLIB::ZLIB ${ZSTD})
