layer_sources += files(
  'causes.cpp',
  'cost.cpp',
  'judge_line.cpp',
  'limits.cpp',
  'rounds.cpp',
  'sample_signs.cpp',
  'selection.cpp',
  'verdict.cpp',
)
