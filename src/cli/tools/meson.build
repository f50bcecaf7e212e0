layer_sources += files('commands.cpp', 'completion.cpp')
