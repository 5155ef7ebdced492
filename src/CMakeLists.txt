foreach(layer IN LISTS ASSAY_LAYERS)
  add_subdirectory(${layer})
endforeach()

add_executable(assay main.cpp)
if(ASSAY_OPTIMISE)
  target_link_options(assay PRIVATE LINKER:--gc-sections LINKER:-z,pack-relative-relocs)
endif()
target_link_libraries(assay PRIVATE assay_app)
file(CREATE_LINK assay ${PROJECT_BINARY_DIR}/mcp-clickhouse SYMBOLIC)

# A program of its own, so that assay starts without loading the libraries that open workbooks.
add_executable(workbook_reader workbook_reader.cpp)
set_target_properties(workbook_reader PROPERTIES OUTPUT_NAME assay-workbook-reader
                                                 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(workbook_reader PRIVATE assay_query_workbooks assay_query_engine_embedded)
add_dependencies(assay workbook_reader)

# Likewise for the engine that runs a Cube project's JavaScript and Jinja.
add_executable(script_runner script_runner.cpp)
set_target_properties(script_runner PROPERTIES OUTPUT_NAME assay-script-runner
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(script_runner SYSTEM PRIVATE ${JAVASCRIPTCORE_HEADERS})
target_link_libraries(script_runner PRIVATE assay_query_engine_embedded ${JAVASCRIPTCORE})
assay_embed_cube_runtime(script_runner)
add_dependencies(assay script_runner)
