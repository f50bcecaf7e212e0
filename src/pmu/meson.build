layer_sources = files('capabilities.cpp', 'counters.cpp', 'event_syntax.cpp', 'ibs_registers.cpp', 'sampling.cpp')
layer_deps = [perfdata_dep]
