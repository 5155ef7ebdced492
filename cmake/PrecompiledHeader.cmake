# assay_header_holder(<name> [<header>...])
#
# Makes a target that holds a precompiled header, for others to reuse. It has the standard library,
# Boost.JSON and fmt, which are most of what a source file reads, and the named headers.
function(assay_header_holder name)
  set(empty ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${name} OBJECT ${empty})
  target_link_libraries(${name} PRIVATE Boost::json fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <condition_variable> <deque> <filesystem>
    <functional> <future> <list> <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span>
    <stop_token> <string> <thread> <unordered_map> <variant> <vector>
    <boost/json/array.hpp> <boost/json/object.hpp> <boost/json/value.hpp> <fmt/core.h> ${ARGN})
endfunction()

# assay_precompile(<target> [<option>])
#
# Compiles the target with a precompiled header. GCC cannot share one between levels of
# optimisation, so targets that pass the same <option>, such as -Os, share one made with it.
function(assay_precompile target)
  target_compile_options(${target} PRIVATE ${ARGN})
  string(MAKE_C_IDENTIFIER "precompiled${ARGN}" holder)
  if(NOT TARGET ${holder})
    assay_header_holder(${holder})
    target_compile_options(${holder} PRIVATE ${ARGN})
  endif()
  target_precompile_headers(${target} REUSE_FROM ${holder})
endfunction()

# Without this ccache cannot tell that a source uses a precompiled header.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  add_compile_options(-fpch-preprocess)
endif()
