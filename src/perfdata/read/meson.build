layer_sources += files(
  'byte_order.cpp',
  'event_table.cpp',
  'feature_sections.cpp',
  'file_header.cpp',
  'indexer.cpp',
  'record_stream.cpp',
  'recording.cpp',
  'sample.cpp',
  'sample_reader.cpp',
  'side_band.cpp',
  'time_slices.cpp',
  'watch_log.cpp',
)
