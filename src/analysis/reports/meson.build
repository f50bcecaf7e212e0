layer_sources += files(
  'call_tree.cpp',
  'data_source_text.cpp',
  'filter.cpp',
  'session.cpp',
  'time_ranges.cpp',
)
