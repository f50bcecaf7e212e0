layer_sources += files(
  'judge_line.cpp',
  'selection.cpp',
  'verdict.cpp',
)
