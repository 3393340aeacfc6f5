# What `perflaw instrument` puts into a program's source, and into its compiler.
configure_file(prologue.h ${PROJECT_BINARY_DIR}/lib/perflaw/prologue.h COPYONLY)
install(FILES prologue.h DESTINATION lib/perflaw)

add_library(perflaw-copies MODULE copies.c)
target_compile_options(perflaw-copies PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_options(perflaw-copies PRIVATE -fno-sanitize=all)
set_target_properties(perflaw-copies PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/perflaw)
install(TARGETS perflaw-copies DESTINATION lib/perflaw)
