layer_sources += files('pricing.cpp', 'run_profile.cpp')
