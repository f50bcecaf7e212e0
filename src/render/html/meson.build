layer_sources += files(
  'charts.cpp',
  'findings.cpp',
  'line_picture.cpp',
  'markup.cpp',
  'web_page.cpp',
)
