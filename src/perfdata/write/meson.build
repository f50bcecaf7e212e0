layer_sources += files('appendix.cpp', 'encode.cpp', 'feature_sections.cpp', 'writer.cpp')
