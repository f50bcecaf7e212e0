layer_sources += files(
  'diff.cpp',
  'find_problems.cpp',
  'finding.cpp',
  'gate.cpp',
  'ranking.cpp',
)
