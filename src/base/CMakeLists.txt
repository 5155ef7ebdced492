assay_library(base
  LINKS Boost::url simdjson::simdjson spdlog::spdlog OpenSSL::Crypto ${UTF8PROC} ZLIB::ZLIB)
assay_library(base/calendar LINKS ${CCTZ})
assay_library(base/config LINKS yaml-cpp)
assay_library(base/content OPTIMISE -Os)
assay_embed_content(assay_base_content)
assay_library(base/http LINKS CURL::libcurl)
assay_library(base/yaml LINKS yaml-cpp)
