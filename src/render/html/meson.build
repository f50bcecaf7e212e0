layer_sources += files(
  'account.cpp',
  'charts.cpp',
  'data_table.cpp',
  'findings.cpp',
  'line_picture.cpp',
  'locality.cpp',
  'loop_picture.cpp',
  'markup.cpp',
  'overview.cpp',
  'tables.cpp',
  'web_page.cpp',
)
layer_sources += custom_target(input: ['page.css', 'page.js'], output: 'page_assets.h',
  command: [find_program('embed_assets.py'), '@INPUT@', '@OUTPUT@'])
