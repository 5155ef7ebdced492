# assay finds its engine and its demo data beside itself. In a build, these are links to the npm
# packages in deps/runtime.
function(assay_link_runtime_file package_file name)
  set(link ${PROJECT_BINARY_DIR}/${name})
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(REAL_PATH ${folder} folder)
  file(RELATIVE_PATH target ${folder} ${PROJECT_SOURCE_DIR}/deps/runtime/node_modules/${package_file})
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
endfunction()

assay_link_runtime_file(@chdb/lib-linux-x64-gnu/libchdb.so lib/libchdb.so)
assay_link_runtime_file(vega-datasets/data/flights-3m.parquet demo/flights.parquet)
assay_link_runtime_file(vega-datasets/data/airports.csv demo/airports.csv)

file(RELATIVE_PATH demo_model ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples/flights)
file(CREATE_LINK ${demo_model} ${PROJECT_BINARY_DIR}/demo-model SYMBOLIC)
