layer_sources += files('annotation.cpp')
