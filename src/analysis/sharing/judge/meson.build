layer_sources += files(
  'selection.cpp',
  'verdict.cpp',
)
