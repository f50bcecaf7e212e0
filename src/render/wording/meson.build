layer_sources += files(
  'advice_text.cpp',
  'wording.cpp',
)
