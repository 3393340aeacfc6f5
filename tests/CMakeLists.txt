# Files in unit/ that are not tests are helpers that any test may use.
file(GLOB tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM helpers ${tests})

foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} ${helpers})
  target_link_libraries(${name} PRIVATE pl_capture pl_present)
  target_compile_definitions(${name} PRIVATE PL_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The agent is no library. These parts of it run as well outside a watched program.
set(agent ${PROJECT_SOURCE_DIR}/src/guest/agent)
target_sources(test_agent PRIVATE ${agent}/rate_control.c ${agent}/ring.c ${agent}/session.c ${agent}/system.c)
target_sources(test_counters PRIVATE ${agent}/hardware.c ${agent}/session.c ${agent}/system.c)

add_subdirectory(fuzz)
