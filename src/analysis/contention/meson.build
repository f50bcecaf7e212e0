layer_sources += files(
  'find_contention.cpp',
  'functions.cpp',
)
subdir('judge')
subdir('naming')
subdir('perf')
subdir('scan')
subdir('price')
