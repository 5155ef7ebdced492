assay_library(query/workbooks
  USES query/files query/files/values
  LINKS EXPAT::EXPAT ${OLECF} ${ZIP})
