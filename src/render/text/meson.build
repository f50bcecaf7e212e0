layer_sources += files(
  'call_tree_text.cpp',
  'csv.cpp',
  'folded.cpp',
  'json.cpp',
  'latency_text.cpp',
  'pprof.cpp',
  'recording_text.cpp',
  'report_json.cpp',
  'report_text.cpp',
  'sample_lines.cpp',
  'script_text.cpp',
  'table.cpp',
  'terminal.cpp',
)
layer_deps += dependency('zlib')
