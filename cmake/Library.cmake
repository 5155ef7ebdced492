# assay_library(<folder> [USES <folder>...] [LINKS <library>...] [OPTIMISE <option>])
#
# Makes the sources directly in src/<folder> a library. It can include its own headers and those of
# the folders it uses, and no others: each folder gets an include root that holds only itself.
# OPTIMISE replaces -O2: -Os suits code that only declares tools and builds replies.
function(assay_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OPTIMISE" "USES;LINKS")
  string(REPLACE "/" "_" target "assay/${folder}")
  set(source ${PROJECT_SOURCE_DIR}/src)
  set(root ${PROJECT_BINARY_DIR}/include/${target})

  file(GLOB sources CONFIGURE_DEPENDS ${source}/${folder}/*.cpp)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${source} ${source}/${folder}/*.h)
  file(MAKE_DIRECTORY ${root}/${folder})
  foreach(header IN LISTS headers)
    file(CREATE_LINK ${source}/${header} ${root}/${header} SYMBOLIC)
  endforeach()

  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND assay_)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${root})
  target_link_libraries(${target} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LINKS})
  if(ASSAY_OPTIMISE)
    assay_precompile(${target} ${arg_OPTIMISE})
  else()
    assay_precompile(${target})
  endif()
endfunction()
