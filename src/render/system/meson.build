layer_sources += files('dry_run.cpp')
