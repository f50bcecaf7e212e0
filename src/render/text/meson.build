layer_sources += files(
  'annotation_text.cpp',
  'call_tree_text.cpp',
  'latency_text.cpp',
  'recording_text.cpp',
  'report_text.cpp',
  'sample_lines.cpp',
  'script_text.cpp',
  'table.cpp',
  'terminal.cpp',
)
