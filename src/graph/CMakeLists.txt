pl_module(graph pl_infer pl_law pl_profile)
