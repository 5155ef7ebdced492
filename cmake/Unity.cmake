# assay_add_sources(<target> <file>...)
#
# Compiles the sources among the files in groups, each as one unit, so that a group's headers are
# read and its templates made only once. Names in their anonymous namespaces must therefore differ.
#
# CMake's own UNITY_BUILD includes by absolute paths, so checkouts could not share cached objects.
function(assay_add_sources target)
  set(group_size 8)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  if(count LESS 2)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  math(EXPR groups "(${count} + ${group_size} - 1) / ${group_size}")
  set(index 0)
  foreach(source IN LISTS sources)
    math(EXPR group "1 + ${index} * ${groups} / ${count}")
    math(EXPR index "${index} + 1")
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
    string(APPEND text_${group} "#include \"${name}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  foreach(group RANGE 1 ${groups})
    set(unit ${PROJECT_BINARY_DIR}/generated/units/${target}_${group}.cpp)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${text_${group}}" @ONLY)
    target_sources(${target} PRIVATE ${unit})
  endforeach()
endfunction()
