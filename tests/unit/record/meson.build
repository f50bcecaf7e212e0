unit_sources = files('placements_test.cpp', 'record_test.cpp', 'schedule_test.cpp')
if is_x86
  unit_sources += files('single_step_test.cpp', 'suspects_test.cpp')
endif
unit_deps = [declare_dependency(include_directories: include_directories('../../../src'))]
