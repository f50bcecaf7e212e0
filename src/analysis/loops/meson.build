layer_sources += files(
  'better_order.cpp',
  'cache_model.cpp',
  'explain.cpp',
  'loop_findings.cpp',
  'padded_struct.cpp',
  'pages.cpp',
  'scattered.cpp',
  'sparse_struct.cpp',
  'split_access.cpp',
  'strided.cpp',
  'structures.cpp',
  'type_heat.cpp',
)
