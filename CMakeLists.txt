cmake_minimum_required(VERSION 3.25)
project(assay VERSION 0.1.0 LANGUAGES CXX)

option(ASSAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ASSAY_THREAD_SANITIZE "Build with ThreadSanitizer" OFF)
option(ASSAY_FUZZ "Build the fuzzers, with Clang. It implies ASSAY_SANITIZE" OFF)
option(ASSAY_TESTS "Build the unit tests too" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Designated initialisers leave members to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Werror
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 reports overlaps inside std::string that are not there (GCC bug 105329).
  add_compile_options(-Wno-restrict)
  # It also takes an empty std::optional for an uninitialised value (GCC bug 80635).
  add_compile_options(-Wno-maybe-uninitialized)
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(ASSAY_FUZZ)
  # Warnings are for the compiler that builds the program, and for clang-tidy.
  add_compile_options(-O1 -fsanitize=fuzzer-no-link -w)
endif()
if(ASSAY_SANITIZE OR ASSAY_FUZZ)
  add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(ASSAY_THREAD_SANITIZE)
  # Asio has fences, which the sanitizer warns that it cannot follow.
  add_compile_options(-g1 -fsanitize=thread -Wno-tsan)
  add_link_options(-fsanitize=thread)
else()
  add_compile_options(-O2 -g1 -fstack-protector-strong)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)
include(cmake/Content.cmake)
include(cmake/Pages.cmake)
include(cmake/Runtime.cmake)

add_subdirectory(src)
add_subdirectory(bench)
add_subdirectory(tests/servers)
if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(ASSAY_TESTS OR ASSAY_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
include(cmake/Package.cmake)
