layer_sources += files(
  'archive.cpp',
  'tar.cpp',
)
