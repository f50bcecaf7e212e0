layer_sources += files('commands.cpp', 'input_options.cpp', 'pager.cpp')
