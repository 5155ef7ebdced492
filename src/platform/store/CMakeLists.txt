assay_library(platform/store LINKS SQLite::SQLite3)
assay_library(platform/store/postgres USES platform/store LINKS PostgreSQL::PostgreSQL)
