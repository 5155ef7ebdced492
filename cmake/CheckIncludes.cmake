# cmake -DROOT=<src> -DFOLDER=<library> -DUSES=<libraries> -DFILES=<files> -DCHECKED=<stamp>
#       -P CheckIncludes.cmake
#
# Fails unless a library's files include headers of exactly the folders that it says it uses. Include
# paths cannot enforce that, since a header that it may include brings in others that it may not.
cmake_minimum_required(VERSION 3.25)

set(unused ${USES})
foreach(file IN LISTS FILES)
  file(STRINGS ${file} lines REGEX "^#include \".*/")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include \"([^\"]*)/[^\"/]*\".*" "\\1" included "${line}")
    if(line MATCHES "\"(features|compat)/.*/module\\.h\"")
      string(APPEND included /module)
    endif()
    list(REMOVE_ITEM unused ${included})
    if(NOT included IN_LIST USES AND NOT included STREQUAL FOLDER AND NOT included STREQUAL base)
      message(FATAL_ERROR "${file} includes a header of ${included}. "
                          "Add ${included} to the USES of assay_library(${FOLDER}), or do without it.")
    endif()
  endforeach()
endforeach()
if(unused)
  list(JOIN unused ", " unused)
  message(FATAL_ERROR "src/${FOLDER} includes no header of ${unused}. "
                      "Take that out of the USES of assay_library(${FOLDER}).")
endif()
file(TOUCH ${CHECKED})
