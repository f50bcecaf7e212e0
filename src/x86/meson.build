layer_sources = files()
layer_deps = [base_dep]
