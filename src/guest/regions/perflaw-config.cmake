# SPDX-License-Identifier: MIT
# find_package(perflaw) defines perflaw::perflaw, which puts perflaw.h on the include path.
if(NOT TARGET perflaw::perflaw)
  get_filename_component(perflaw_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(perflaw_INCLUDE_DIR "${perflaw_INCLUDE_DIR}/../../../include" ABSOLUTE)
  add_library(perflaw::perflaw INTERFACE IMPORTED)
  set_target_properties(perflaw::perflaw PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${perflaw_INCLUDE_DIR}")
endif()
