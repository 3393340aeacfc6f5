pl_module(report pl_law pl_profile)
