layer_sources += files('commands.cpp')
