layer_sources += files(
  'causes.cpp',
  'concurrency.cpp',
  'judge_line.cpp',
  'limits.cpp',
  'moves.cpp',
  'parting.cpp',
  'rounds.cpp',
  'selection.cpp',
  'shares.cpp',
)
