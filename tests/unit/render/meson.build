unit_sources = files('browser_test.cpp', 'table_test.cpp')
