file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
# Apart from main.c, as packaging/manual reads the commands' tables too.
add_library(pl_commands STATIC ${sources})
target_link_libraries(pl_commands PUBLIC pl_capture pl_present)

add_executable(perflaw main.c)
target_link_libraries(perflaw PRIVATE pl_commands)
add_dependencies(perflaw perflaw-agent perflaw-trial)
set_target_properties(perflaw PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS perflaw DESTINATION bin)

add_subdirectory(instrument)
