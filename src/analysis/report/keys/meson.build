layer_sources += files(
  'address_keys.cpp',
  'sample_keys.cpp',
)
