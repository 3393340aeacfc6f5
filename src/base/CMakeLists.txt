pl_module(base)
