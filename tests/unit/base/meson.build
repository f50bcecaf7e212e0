unit_sources = files('parallel_test.cpp', 'text_test.cpp')
