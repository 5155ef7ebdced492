assay_library(base LINKS simdjson::simdjson spdlog::spdlog OpenSSL::Crypto ${UTF8PROC})
target_link_libraries(assay_base PUBLIC Boost::json Threads::Threads)

assay_library(config USES base LINKS yaml-cpp)
assay_library(store USES base LINKS SQLite::SQLite3)
assay_library(search USES base LINKS ${STEMMER})
assay_library(sql USES base)
assay_library(files USES sql LINKS ZLIB::ZLIB)
