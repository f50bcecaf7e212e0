layer_sources += files('trial_text.cpp', 'trial_views.cpp')
