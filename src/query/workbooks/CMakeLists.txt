assay_library(query/workbooks USES query/files LINKS EXPAT::EXPAT ${OLECF} ${ZIP})
