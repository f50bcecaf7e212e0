unit_sources = files('pmu_test.cpp')
