assay_library(platform/watched_files USES base/http LINKS simdjson::simdjson)
