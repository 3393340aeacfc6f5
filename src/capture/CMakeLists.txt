pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
find_library(IBERTY iberty REQUIRED)
find_library(ZYDIS Zydis REQUIRED)
include(CheckCSourceCompiles)
check_c_source_compiles("#include <Zydis/Zydis.h>
  int main(void) { return sizeof(char[ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) == 4 ? 1 : -1]); }" HAS_ZYDIS_4)
if(NOT HAS_ZYDIS_4)
  unset(HAS_ZYDIS_4 CACHE)
  message(FATAL_ERROR "perflaw needs version 4 of Zydis, as in the libzydis-dev of Debian 12 or later")
endif()
pl_stage(capture pl_data PkgConfig::LIBDW ${IBERTY} ${ZYDIS})

# instrument/ needs libclang, and is built by cli/instrument.
get_target_property(sources pl_capture SOURCES)
list(FILTER sources EXCLUDE REGEX ^instrument/)
set_target_properties(pl_capture PROPERTIES SOURCES "${sources}")
