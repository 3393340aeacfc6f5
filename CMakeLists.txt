cmake_minimum_required(VERSION 3.22)
project(perflaw VERSION 0.1.0 LANGUAGES C ASM)

include(GNUInstallDirs)
include(CTest)

option(PERFLAW_SANITIZE "Build the command and unit tests with ASan and UBSan" OFF)
option(PERFLAW_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${PERFLAW_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE PERFLAW_VERSION="${PROJECT_VERSION}")
include_directories(src include)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)

# What all code outside the watched program is built with.
add_library(pl_host INTERFACE)
target_link_libraries(pl_host INTERFACE PkgConfig::GLIB m)
if(PERFLAW_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(pl_host INTERFACE ${sanitizers})
  target_link_options(pl_host INTERFACE ${sanitizers})
endif()

# pl_stage(NAME LIBRARY...) builds the C files under the current folder as the static library pl_NAME,
# but for those that are for WebAssembly.
function(pl_stage name)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX /wasm/)
  add_library(pl_${name} STATIC ${sources})
  target_link_libraries(pl_${name} PUBLIC pl_host ${ARGN})
endfunction()

foreach(stage base guest data capture analysis present cli)
  add_subdirectory(src/${stage})
endforeach()
add_subdirectory(packaging/manual)
add_subdirectory(packaging/debian)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
