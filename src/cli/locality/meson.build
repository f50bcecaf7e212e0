layer_sources += files('advise_command.cpp', 'commands.cpp', 'layout_command.cpp')
