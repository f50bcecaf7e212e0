layer_sources += files(
  'better_order.cpp',
  'data_names.cpp',
  'diagnose.cpp',
  'find_advice.cpp',
  'hot_sites.cpp',
  'patterns.cpp',
  'sites.cpp',
  'type_heat.cpp',
)
