find_library(ZYDIS Zydis REQUIRED)
pl_module(x86_64 pl_base ${ZYDIS})
