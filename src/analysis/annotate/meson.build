layer_sources += files()
