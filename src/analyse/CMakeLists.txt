pl_module(analyse pl_infer pl_law pl_profile)
