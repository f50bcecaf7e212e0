if is_x86
  unit_sources = files('access_plan_test.cpp', 'instruction_test.cpp', 'loop_test.cpp')
endif
