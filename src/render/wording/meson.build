layer_sources += files(
  'wording.cpp',
)
