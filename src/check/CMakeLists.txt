pl_module(check pl_infer pl_law pl_profile)
