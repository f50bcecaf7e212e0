layer_sources += files(
  'address_spaces.cpp',
  'heap_index.cpp',
  'jit_index.cpp',
  'object_table.cpp',
  'range_history.cpp',
)
