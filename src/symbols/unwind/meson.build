layer_sources += files(
  'eh_frame.cpp',
  'stack_walker.cpp',
  'unwinder.cpp',
)
