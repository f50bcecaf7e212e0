layer_sources += files(
  'advice_text.cpp',
  'fix_text.cpp',
  'patch_text.cpp',
  'wording.cpp',
)
subdir('loops')
