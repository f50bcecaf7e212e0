layer_sources += files(
  'allocation_edits.cpp',
  'array_edits.cpp',
  'declaration_edits.cpp',
  'expressions.cpp',
  'patcher.cpp',
  'source_file.cpp',
  'source_tree.cpp',
  'struct_edits.cpp',
  'syntax.cpp',
  'type_uses.cpp',
  'value_uses.cpp',
)
