# Each folder here that holds sources is one program, which tests the library at the same path under
# src/. For query/files, the target is query_files_test and CTest's name is query/files.
find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(unit_support INTERFACE)
target_include_directories(unit_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
set(ASSAY_PROGRAM ${PROJECT_BINARY_DIR}/assay CACHE FILEPATH "What tests start as the engine process")
target_compile_definitions(unit_support INTERFACE ASSAY_PROGRAM="${ASSAY_PROGRAM}"
                                                  ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising a test costs more time than it saves.
target_compile_options(unit_support INTERFACE -O0)
# zlib lets a test write a gzipped file.
target_link_libraries(unit_support INTERFACE GTest::gtest_main GTest::gmock ${RAPIDCHECK} ZLIB::ZLIB)

# GoogleTest and RapidCheck are most of what a test's source reads.
assay_header_holder(unit_headers <gmock/gmock.h> <gtest/gtest.h> <rapidcheck/gtest.h>)
target_link_libraries(unit_headers PRIVATE unit_support)

add_custom_target(unit_tests)

file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
foreach(source IN LISTS all_sources)
  cmake_path(GET source PARENT_PATH folder)
  string(REPLACE "/" "_" name ${folder})
  if(NOT TARGET ${name}_test)
    add_executable(${name}_test)
    target_link_libraries(${name}_test PRIVATE assay_${name} unit_support)
    target_precompile_headers(${name}_test REUSE_FROM unit_headers)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${folder} COMMAND ${name}_test --gtest_brief=1)
  endif()
  target_sources(${name}_test PRIVATE ${source})
endforeach()

target_link_libraries(query_guard_clickhouse_test PRIVATE assay_query_engine_embedded)
target_link_libraries(query_files_test PRIVATE assay_query_files_conversion assay_query_files_options)
target_link_libraries(query_workbooks_test PRIVATE assay_query_files_text)
