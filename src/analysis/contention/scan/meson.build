layer_sources += files(
  'callers.cpp',
  'counters.cpp',
  'evidence.cpp',
  'matrices.cpp',
  'row_tally.cpp',
  'survey.cpp',
  'topology.cpp',
  'touches.cpp',
  'updates.cpp',
  'watched.cpp',
)
