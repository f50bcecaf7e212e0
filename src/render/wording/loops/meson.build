layer_sources += files(
  'loop_text.cpp',
  'pages_text.cpp',
  'scattered_text.cpp',
  'split_access_text.cpp',
  'strided_text.cpp',
  'struct_text.cpp',
)
