layer_sources += files(
  'ranking.cpp',
  'report_rows.cpp',
  'row_buckets.cpp',
  'row_maker.cpp',
)
