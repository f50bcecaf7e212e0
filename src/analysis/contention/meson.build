layer_sources += files(
  'compare.cpp',
  'find_sharing.cpp',
  'functions.cpp',
  'ranking.cpp',
)
subdir('judge')
subdir('naming')
subdir('perf')
subdir('scan')
subdir('price')
