set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The perflaw developers <no-address@perflaw.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler that says what a function's cost depends on")
set(CPACK_PACKAGE_DESCRIPTION [[
perflaw probes an optimised program with no rebuild and no root, reads each
call's arguments and state through its debug information, and infers a law
such as "120ns + 3.1ns * n*log2(n)". Laws explain code, predict its cost, and
catch regressions in continuous integration.

This package has the command, its extensions for Python, Java and PHP, its
Valgrind tool, its source rewriter, the header for marking regions, and the
library for counting basic blocks.]])
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/prepare.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# libc6-dbg names the arguments of libc's functions, valgrind runs --simulate, and libcurl4 reaches ClickHouse.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libc6-dbg, libcurl4, valgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, pkgconf")

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
