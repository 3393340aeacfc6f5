pl_module(record pl_inspect pl_profile pl_sample)
