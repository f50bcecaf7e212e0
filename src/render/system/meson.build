layer_sources += files('counts.cpp', 'diagnosis.cpp', 'dry_run.cpp')
