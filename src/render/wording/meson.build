layer_sources += files(
  'advice_text.cpp',
  'fix_text.cpp',
  'locality_text.cpp',
  'patch_text.cpp',
  'wording.cpp',
)
