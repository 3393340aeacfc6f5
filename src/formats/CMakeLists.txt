find_library(CSV_LIBRARY csv REQUIRED)
pl_module(formats pl_profile pl_law pl_graph pl_inspect ${CSV_LIBRARY})
