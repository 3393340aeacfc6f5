pl_module(report pl_analyse pl_law pl_profile)
