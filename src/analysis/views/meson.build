layer_sources += files(
  'annotation.cpp',
  'call_tree.cpp',
  'heat_map.cpp',
  'latency.cpp',
  'script_fields.cpp',
  'source_excerpt.cpp',
  'stack_profile.cpp',
)
