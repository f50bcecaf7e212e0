layer_sources = files()
layer_deps = [perfdata_dep]
