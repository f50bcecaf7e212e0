layer_sources = files(
  'byte_cursor.cpp',
  'diagnostics.cpp',
  'error.cpp',
  'file.cpp',
  'output.cpp',
  'parallel.cpp',
  'startup.cpp', 'text.cpp',
)
layer_deps = [absl_dep, fmt_dep, threads_dep]
