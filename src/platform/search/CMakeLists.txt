assay_library(platform/search LINKS ${STEMMER} ${UTF8PROC} OPTIMISE -O3)
assay_library(platform/search/vectors USES base/http platform/search platform/store)
