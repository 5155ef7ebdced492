# Each folder here that holds sources is one program, <folder>_test, which tests assay_<folder>.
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

add_custom_target(unit_tests)

file(GLOB all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
foreach(source IN LISTS all_sources)
  cmake_path(GET source PARENT_PATH folder)
  if(NOT TARGET ${folder}_test)
    add_executable(${folder}_test)
    target_link_libraries(${folder}_test PRIVATE assay_${folder} unit_support)
    add_dependencies(unit_tests ${folder}_test)
    add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  endif()
  target_sources(${folder}_test PRIVATE ${source})
endforeach()

target_link_libraries(guard_clickhouse_test PRIVATE assay_engine_embedded)
