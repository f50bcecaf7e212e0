unit_sources = files('report_test.cpp')
