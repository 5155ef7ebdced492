# The layers under src/, lowest first. A library may use only its own layer and those before it.
set(ASSAY_LAYERS base platform query server toolkit features compat app)
set_property(GLOBAL PROPERTY GLOBAL_DEPENDS_NO_CYCLES ON)

# assay_library(<folder> [USES <folder>...] [LINKS <library>...] [OPTIMISE <option>])
#
# Makes the sources directly in src/<folder> a library. USES names exactly the folders whose headers
# they include, apart from base, which all may use. The build fails on any other include.
# LINKS names third-party libraries.
# OPTIMISE replaces -O2: -Os suits code that only declares tools and builds replies.
#
# A feature's module.h and module*.cpp are a library of their own, <feature>/module, which can so
# use the feature's other folders. The program includes and links each such library.
function(assay_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OPTIMISE" "USES;LINKS")
  assay_check_layers(${folder} ${arg_USES})
  string(REPLACE "/" "_" target "assay/${folder}")
  set(root ${PROJECT_SOURCE_DIR}/src)
  if(folder MATCHES "/module$")
    file(GLOB files CONFIGURE_DEPENDS ${root}/${folder}*.cpp ${root}/${folder}.h)
    set_property(GLOBAL APPEND PROPERTY ASSAY_MODULES ${folder})
  else()
    file(GLOB files CONFIGURE_DEPENDS ${root}/${folder}/*.cpp ${root}/${folder}/*.h)
    if(folder MATCHES "^(features|compat)/" AND EXISTS ${root}/${folder}/module.h)
      list(FILTER files EXCLUDE REGEX "/module[^/]*\\.cpp$|/module\\.h$")
    endif()
  endif()

  set(checked ${PROJECT_BINARY_DIR}/generated/${target}.checked)
  set(check ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  add_custom_command(OUTPUT ${checked}
                     COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DFOLDER=${folder} "-DUSES=${arg_USES}"
                             "-DFILES=${files}" -DCHECKED=${checked} -P ${check}
                     DEPENDS ${files} ${check}
                     COMMENT "Checking the includes of src/${folder}"
                     VERBATIM)

  if(NOT folder STREQUAL base)
    list(APPEND arg_USES base)
  endif()
  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND assay_)
  add_library(${target} STATIC)
  assay_add_sources(${target} ${files})
  add_custom_target(${target}_includes DEPENDS ${checked})
  add_dependencies(${target} ${target}_includes)
  target_include_directories(${target} PUBLIC ${root})
  target_link_libraries(${target} PUBLIC fmt::fmt Boost::json Threads::Threads
                                  PRIVATE ${arg_USES} ${arg_LINKS})
  if(ASSAY_OPTIMISE)
    assay_precompile(${target} ${arg_OPTIMISE})
  else()
    assay_precompile(${target})
  endif()
endfunction()

function(assay_check_layers folder)
  string(REGEX REPLACE "/.*" "" layer ${folder})
  list(FIND ASSAY_LAYERS ${layer} height)
  foreach(used IN LISTS ARGN)
    string(REGEX REPLACE "/.*" "" used_layer ${used})
    list(FIND ASSAY_LAYERS ${used_layer} used_height)
    if(used_height GREATER height)
      message(FATAL_ERROR "src/${folder} may not use ${used}: the layer ${used_layer} comes after ${layer}.")
    endif()
  endforeach()
endfunction()

# Gives `target` every module, and "modules.inc", which includes their headers.
function(assay_link_modules target)
  get_property(modules GLOBAL PROPERTY ASSAY_MODULES)
  set(includes "")
  file(READ modules.cpp added)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS modules.cpp)
  foreach(module IN LISTS modules)
    string(REGEX REPLACE "^.*/([^/]+)/module$" "\\1" name ${module})
    if(NOT added MATCHES "add<[a-z_:]*${name}::")
      message(FATAL_ERROR "src/app/modules.cpp does not add the module of ${name}. "
                          "Add this line there: modules.add<${name}::Module>();")
    endif()
    string(APPEND includes "#include \"${module}.h\"\n")
    string(REPLACE "/" "_" library "assay/${module}")
    target_link_libraries(${target} PRIVATE ${library})
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/modules.inc CONTENT "@includes@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Adds each folder here that holds a header. CMake names any that lacks its CMakeLists.txt.
function(assay_add_subdirectories)
  file(GLOB folders CONFIGURE_DEPENDS */*.h)
  list(TRANSFORM folders REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# After a precompiled header, GCC 12 finds overruns inside std::string that are not there.
function(assay_ignore_string_overruns target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
  endif()
endfunction()

# Gives `target` the macro ASSAY_CHILD_PROGRAM: what assay starts as its child processes.
# /proc/self/exe stays the running program, even after an upgrade has replaced its file. A sanitized
# program starts the plain one, since ASan suits neither ClickHouse's allocator nor a limit on memory.
function(assay_starts_children target)
  set(program /proc/self/exe)
  if(ASSAY_SANITIZE AND ASSAY_PROGRAM)
    set(program ${ASSAY_PROGRAM})
  endif()
  target_compile_definitions(${target} PRIVATE ASSAY_CHILD_PROGRAM="${program}")
endfunction()
