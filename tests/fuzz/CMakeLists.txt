# libFuzzer comes with clang, whichever compiler builds the rest, so each fuzzer compiles its own sources.
find_program(CLANG clang REQUIRED)

# pl_fuzzer(NAME SEED_FILE RUNS SOURCE...) defines the target fuzz_NAME and a short seeded run of it.
function(pl_fuzzer name seed runs)
  set(target fuzz_${name})
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  # Never built: it gives clang-tidy the flags of the harness.
  add_library(${target}_flags OBJECT EXCLUDE_FROM_ALL ${target}.c)
  target_link_libraries(${target}_flags PRIVATE pl_host)
  add_custom_command(
    OUTPUT ${target}.bin
    COMMAND ${CLANG} -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE
            -I${PROJECT_SOURCE_DIR}/src ${GLIB_CFLAGS} ${CMAKE_CURRENT_SOURCE_DIR}/${target}.c ${sources}
            ${GLIB_LDFLAGS} ${GSL_LDFLAGS} -lm -o ${target}.bin
    DEPENDS ${target}.c ${sources})
  add_custom_target(${target} DEPENDS ${target}.bin)
  add_test(NAME ${target}_build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${target})
  add_test(NAME ${target} COMMAND ./${target}.bin -seed=1 -runs=${runs} -seed_inputs=${seed})
  set_tests_properties(${target}_build PROPERTIES FIXTURES_SETUP ${target} RESOURCE_LOCK build_tree)
  set_tests_properties(${target} PROPERTIES FIXTURES_REQUIRED ${target})
endfunction()

pl_fuzzer(law_file ${PROJECT_SOURCE_DIR}/tests/data/version-1.laws 5000
          law/parse*.c law/file*.c law/scan*.c law/contract.c law/law.c law/text.c
          base/error.c base/names.c base/save.c base/text.c profile/metric.c)
