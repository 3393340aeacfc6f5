pl_module(sample pl_inspect pl_profile)
