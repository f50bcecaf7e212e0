layer_sources += files(
  'perf_c2c.cpp',
)
