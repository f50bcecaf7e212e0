layer_sources += files(
  'c2c_command.cpp',
  'c2c_table.cpp',
  'commands.cpp',
  'diff_command.cpp',
  'gate.cpp',
  'measure.cpp',
  'patch_output.cpp',
)
