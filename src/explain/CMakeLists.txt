pl_module(explain pl_graph pl_infer pl_law)
