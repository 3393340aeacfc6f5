# The build tree gets the layout of an installed one, so `man` finds the pages once build/bin is on PATH.
set(share ${PROJECT_BINARY_DIR}/share)
set(folders man/man1 man/man5 bash-completion/completions zsh/site-functions)
list(TRANSFORM folders PREPEND ${share}/)
file(MAKE_DIRECTORY ${folders})

add_executable(perflaw-manual main.c options.c man_pages.c completions.c)
target_link_libraries(perflaw-manual PRIVATE pl_commands)
add_custom_command(OUTPUT ${share}/man/man1/perflaw.1
  COMMAND perflaw-manual ${CMAKE_CURRENT_SOURCE_DIR} ${share}
  DEPENDS perflaw-manual perflaw.1 perflaw.bash perflaw.zsh VERBATIM)

find_program(LOWDOWN lowdown REQUIRED)
set(law_files ${PROJECT_SOURCE_DIR}/docs/law-files.md)
add_custom_command(OUTPUT ${share}/man/man5/perflaw-laws.5
  COMMAND ${CMAKE_COMMAND} -DLOWDOWN=${LOWDOWN} -DVERSION=${PROJECT_VERSION} -DSOURCE=${law_files}
    -DPAGE=${share}/man/man5/perflaw-laws.5 -P ${CMAKE_CURRENT_SOURCE_DIR}/law_page.cmake
  DEPENDS ${law_files} law_page.cmake VERBATIM)

add_custom_target(manual ALL DEPENDS ${share}/man/man1/perflaw.1 ${share}/man/man5/perflaw-laws.5)
install(DIRECTORY ${share}/ DESTINATION share)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/perflaw)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md DESTINATION share/doc/perflaw)
