pl_module(views pl_check pl_diff pl_explain pl_graph pl_law pl_profile)
