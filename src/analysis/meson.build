layer_deps = [pmu_dep, symbols_dep]
subdir('reports')
subdir('sharing')
subdir('annotate')
