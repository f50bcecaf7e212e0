layer_sources += files('annotation_text.cpp')
