# Links files into `target`. "a.js" becomes assay_a_js, which ends in a zero byte, and assay_a_js_size.
function(assay_embed_files target group)
  set(text "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "assay_${name}" symbol)
    string(APPEND text ".global ${symbol}, ${symbol}_size\n${symbol}:\n.incbin \"${file}\"\n1: .byte 0\n"
                       ".balign 8\n${symbol}_size: .quad 1b - ${symbol}\n")
  endforeach()
  set(holder ${PROJECT_BINARY_DIR}/generated/${group}.cpp)
  file(CONFIGURE OUTPUT ${holder} CONTENT "asm(R\"(.pushsection .rodata\n@text@.popsection)\");\n" @ONLY)
  set_source_files_properties(${holder} PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${holder})
endfunction()

# Builds cube-runtime/, and links it and MiniJinja into `target`.
function(assay_embed_cube_runtime target)
  set(folder ${PROJECT_SOURCE_DIR}/cube-runtime)
  set(built ${PROJECT_BINARY_DIR}/cube-runtime)
  set(files ${built}/cube_runtime.js ${built}/minijinja.wasm)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/src/*)
  add_custom_command(OUTPUT ${files}
                     COMMAND ${PROJECT_SOURCE_DIR}/scripts/install cube-runtime
                     COMMAND node ${folder}/build.mjs ${built}
                     DEPENDS ${sources} ${folder}/build.mjs ${folder}/package-lock.json
                     COMMENT "Building what runs Cube's JavaScript and Jinja")
  assay_embed_files(${target} cube_runtime ${files})
endfunction()
