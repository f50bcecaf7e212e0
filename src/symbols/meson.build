layer_sources = files()
layer_deps = [perfdata_dep, x86_dep]
