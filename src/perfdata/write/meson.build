layer_sources += files('encode.cpp', 'feature_sections.cpp', 'writer.cpp')
