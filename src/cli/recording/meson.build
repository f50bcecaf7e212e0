layer_sources += files('commands.cpp', 'record_command.cpp', 'record_table.cpp', 'self_test.cpp', 'target_options.cpp',
  'workload_options.cpp')
