unit_sources = files()
unit_sources += files('reading_test.cpp')
