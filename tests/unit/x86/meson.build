if is_x86
  unit_sources = files('access_plan_test.cpp')
endif
