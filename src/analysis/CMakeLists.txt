pl_stage(analysis pl_data)
# The loops of kernels.c are written for the vectoriser, which these options let at them.
set_source_files_properties(stats/kernels.c PROPERTIES COMPILE_OPTIONS
  "-O3;-fopenmp-simd;-fno-math-errno;-fno-trapping-math")
