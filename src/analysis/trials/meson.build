layer_sources += files('interval.cpp', 'program_output.cpp', 'trial.cpp')
