# perflaw.h is the whole library. It is copied into the build tree, so that both trees have the same layout.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/perflaw)
configure_file(${PROJECT_SOURCE_DIR}/include/perflaw.h ${PROJECT_BINARY_DIR}/include/perflaw.h COPYONLY)
configure_file(perflaw.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/perflaw.pc @ONLY)
configure_file(perflaw-config.cmake ${package}/perflaw-config.cmake COPYONLY)
write_basic_package_version_file(${package}/perflaw-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(FILES ${PROJECT_SOURCE_DIR}/include/perflaw.h DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/perflaw.pc DESTINATION lib/pkgconfig)
install(DIRECTORY ${package} DESTINATION lib/cmake)
