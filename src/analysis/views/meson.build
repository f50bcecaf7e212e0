layer_sources += files(
  'annotation.cpp',
  'call_tree.cpp',
  'heat_map.cpp',
  'ibs_dump.cpp',
  'latency.cpp',
  'record_dump.cpp',
  'sample_dump.cpp',
  'script_fields.cpp',
  'source_excerpt.cpp',
  'stack_profile.cpp',
)
