layer_sources += files('go_table.cpp')
