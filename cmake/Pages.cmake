# Builds web/ and links its files into `target`.
function(assay_embed_pages target)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(built ${PROJECT_BINARY_DIR}/web)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
  set(files ${built}/page.js ${built}/app.js ${built}/page.css ${built}/shell.js ${built}/hosted.js
            ${built}/shell.css ${built}/frame.js)
  add_custom_command(OUTPUT ${files} COMMAND node ${web}/build.mjs ${built}
                     DEPENDS ${sources} ${web}/build.mjs ${web}/package-lock.json
                     COMMENT "Building the browser code")
  assay_embed_files(${target} pages ${files})
endfunction()
