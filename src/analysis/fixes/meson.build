layer_sources += files(
  'advice.cpp',
  'false_sharing_fix.cpp',
  'work_division.cpp',
)
subdir('patch')
