layer_deps += dependency('zlib')
layer_sources += files(
  'csv.cpp',
  'folded.cpp',
  'json.cpp',
  'pprof.cpp',
  'report_json.cpp',
)
