# CPack runs this on the installed tree, to make it what Debian's policy asks for.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${usr} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The agent needs its unwind tables, which strip keeps, and none of its symbols. perflaw-trial stays whole, as
# doctor reads its debug information.
file(GLOB modules ${usr}/lib/perflaw/*.so ${usr}/lib/perflaw/perflaw-instrument ${usr}/lib/perflaw/simulator/perflaw-*)
run(strip --strip-unneeded --remove-section=.comment bin/perflaw ${modules})
run(strip --strip-debug --enable-deterministic-archives lib/libperflaw-blocks.a)

run(gzip -9nr share/man)
file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${usr}/share/doc/perflaw)
configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides ${usr}/share/lintian/overrides/perflaw COPYONLY)
run(chmod -R u=rwX,go=rX .)
