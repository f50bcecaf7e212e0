layer_deps = [pmu_dep, symbols_dep]
subdir('fixes')
subdir('report')
subdir('session')
subdir('contention')
subdir('views')
subdir('loops')
subdir('findings')
subdir('trials')
