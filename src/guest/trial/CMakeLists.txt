# The program that doctor records. It is built as a user's would be, whatever the rest is built with.
add_executable(perflaw-trial trial.c)
target_compile_options(perflaw-trial PRIVATE -O2 -g -fno-sanitize=all -fno-lto)
target_link_options(perflaw-trial PRIVATE -fno-sanitize=all LINKER:--export-dynamic)
target_link_libraries(perflaw-trial PRIVATE perflaw-blocks)
set_target_properties(perflaw-trial PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/perflaw)
configure_file(trial.php ${PROJECT_BINARY_DIR}/lib/perflaw/trial.php COPYONLY)
install(TARGETS perflaw-trial DESTINATION lib/perflaw)
install(FILES trial.php DESTINATION lib/perflaw)
