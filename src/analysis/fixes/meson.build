layer_sources += files(
  'advice.cpp',
  'false_sharing_fix.cpp',
  'rivalry.cpp',
  'work_division.cpp',
)
subdir('patch')
