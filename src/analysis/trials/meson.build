layer_sources += files('interval.cpp')
