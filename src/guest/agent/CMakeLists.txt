file(GLOB sources CONFIGURE_DEPENDS *.c x86_64/*.S)
add_library(perflaw-agent MODULE ${sources})

# The agent runs between any two instructions of the program, so it links nothing and uses no vector register.
target_compile_options(perflaw-agent PRIVATE
  -O2 -ffreestanding -mgeneral-regs-only -fvisibility=hidden -ftls-model=initial-exec -fno-strict-aliasing
  -fno-stack-protector -fcf-protection=none -fno-sanitize=all -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -flto)
target_link_options(perflaw-agent PRIVATE -nostdlib -flto -O2 -fno-sanitize=all
  LINKER:-z,initfirst,-z,now,-z,nopack-relative-relocs,-z,noexecstack,--eh-frame-hdr)
set_target_properties(perflaw-agent PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/perflaw)
install(TARGETS perflaw-agent DESTINATION lib/perflaw)
