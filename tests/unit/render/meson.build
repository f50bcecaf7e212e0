unit_sources = files()
unit_sources += files('browser_test.cpp')
