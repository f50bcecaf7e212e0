layer_sources += files(
  'describe_line.cpp',
  'instruction_names.cpp',
  'labels.cpp',
  'line_objects.cpp',
  'short_names.cpp',
)
