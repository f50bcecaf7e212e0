layer_sources += files('control_runs.cpp', 'pricing.cpp', 'run_profile.cpp')
