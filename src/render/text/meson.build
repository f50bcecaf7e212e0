layer_sources += files('call_tree_text.cpp', 'json.cpp', 'table.cpp', 'terminal.cpp')
