layer_deps = [pmu_dep, symbols_dep]
subdir('advice')
subdir('report')
subdir('session')
subdir('sharing')
subdir('views')
subdir('locality')
