layer_sources = files()
layer_deps = [pmu_dep, x86_dep, symbols_dep]
