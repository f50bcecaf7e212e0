layer_sources += files(
  'advice.cpp',
  'false_sharing_fix.cpp',
  'foreign_data.cpp',
  'known_data.cpp',
  'work_division.cpp',
)
subdir('patch')
