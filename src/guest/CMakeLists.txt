# Each of these is loaded or linked into a watched program, and so has flags of its own.
foreach(part agent blocks php regions simulator trial)
  add_subdirectory(${part})
endforeach()
