layer_sources += files('ibs_dump.cpp', 'record_dump.cpp', 'sample_dump.cpp')
