layer_sources += files(
  'diff_text.cpp',
  'note_text.cpp',
  'perf_statistics.cpp',
  'perf_tables.cpp',
  'report_diff.cpp',
  'sharing_json.cpp',
  'sharing_tables.cpp',
  'sharing_text.cpp',
)
