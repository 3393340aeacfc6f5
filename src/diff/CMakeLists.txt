pl_module(diff pl_check pl_law pl_profile)
