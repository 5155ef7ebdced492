# Builds web/ and links its files into `target`, each as a string that ends in a zero byte.
function(assay_embed_pages target)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(built ${PROJECT_BINARY_DIR}/web)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
  set(files ${built}/page.js ${built}/app.js ${built}/page.css ${built}/shell.js ${built}/hosted.js
            ${built}/shell.css ${built}/frame.js)
  add_custom_command(OUTPUT ${files} COMMAND node ${web}/build.mjs ${built}
                     DEPENDS ${sources} ${web}/build.mjs ${web}/package-lock.json
                     COMMENT "Building the browser code")

  set(text "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "assay_${name}" symbol)
    string(APPEND text ".global ${symbol}\n${symbol}:\n.incbin \"${file}\"\n.byte 0\n")
  endforeach()
  set(holder ${PROJECT_BINARY_DIR}/generated/pages.cpp)
  file(CONFIGURE OUTPUT ${holder} CONTENT "asm(R\"(.pushsection .rodata\n@text@.popsection)\");\n" @ONLY)
  set_source_files_properties(${holder} PROPERTIES OBJECT_DEPENDS "${files}")
  target_sources(${target} PRIVATE ${holder})
endfunction()
