# The simulator is a Valgrind tool: one static program that holds Valgrind's core, of that one version.
pkg_check_modules(VALGRIND valgrind>=3.19)
if(NOT VALGRIND_FOUND)
  message(WARNING "No Valgrind, so --simulate will not work; install valgrind to change that")
  return()
endif()
pkg_get_variable(load_address valgrind valt_load_address)
find_library(VALGRIND_GCC_SUPPORT gcc-sup-amd64-linux PATHS ${VALGRIND_LIBRARY_DIRS} REQUIRED)
set(folder lib/perflaw/simulator)

file(GLOB sources CONFIGURE_DEPENDS *.c x86_64/*.c)
# It speaks to the recorder through the agent's code. The linker cannot replace a function that was inlined.
set(borrowed ../agent/requests.c ../agent/runs.c ../agent/session.c ../agent/system.c)
set_source_files_properties(${borrowed} replacements.c tool.c PROPERTIES COMPILE_OPTIONS -fno-lto)
add_executable(perflaw-simulator ${sources} ${borrowed})
target_include_directories(perflaw-simulator SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(perflaw-simulator PRIVATE VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1)
target_compile_options(perflaw-simulator PRIVATE
  -O2 -ffreestanding -fno-pie -fno-strict-aliasing -fno-stack-protector -fcf-protection=none -fno-sanitize=all
  -flto -U_FORTIFY_SOURCE)
target_link_options(perflaw-simulator PRIVATE -static -no-pie -nostdlib -flto -O2 -fno-sanitize=all
  LINKER:-u,_start,-Ttext-segment=${load_address},-z,noexecstack
  LINKER:--wrap=vgPlain_should_we_trace_this_child,--wrap=vgPlain_di_notify_mmap
  LINKER:--wrap=sanityCheckIRSB,--wrap=pl_in_borrowed_memory)
target_link_libraries(perflaw-simulator PRIVATE ${VALGRIND_LINK_LIBRARIES} ${VALGRIND_GCC_SUPPORT})
set_target_properties(perflaw-simulator PROPERTIES
  OUTPUT_NAME perflaw-amd64-linux RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${folder}/version CONTENT "valgrind-${VALGRIND_VERSION}\n")
install(TARGETS perflaw-simulator DESTINATION ${folder})
install(FILES ${PROJECT_BINARY_DIR}/${folder}/version DESTINATION ${folder})
