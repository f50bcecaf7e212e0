layer_sources += files(
  'debug_info.cpp',
  'die.cpp',
  'field_walk.cpp',
  'frame_names.cpp',
  'language_types.cpp',
  'layouts.cpp',
  'ownership.cpp',
  'type_node.cpp',
  'type_table.cpp',
  'unit_index.cpp',
)
