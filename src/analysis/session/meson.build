layer_sources += files(
  'data_source_text.cpp',
  'filter.cpp',
  'name_cache.cpp',
  'named_sample.cpp',
  'recording_facts.cpp',
  'run_seconds.cpp',
  'session.cpp',
  'time_ranges.cpp',
  'unloaded_files.cpp',
  'watch_log.cpp',
)
