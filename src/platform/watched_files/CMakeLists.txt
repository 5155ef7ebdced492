assay_library(platform/watched_files USES base/config base/http LINKS simdjson::simdjson)
