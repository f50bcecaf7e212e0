layer_sources = files('commands.cpp', 'help.cpp', 'options.cpp', 'parse.cpp', 'run.cpp', 'spellings.cpp')
version_header = configure_file(output: 'version.h',
  configuration: {'AMDMEM_VERSION': '"@0@"'.format(meson.project_version())})
layer_deps = [
  record_dep,
  render_dep,
  cli11_dep,
  declare_dependency(include_directories: include_directories('.')),
]
subdir('locality')
subdir('recording')
subdir('reports')
subdir('sharing')
subdir('tools')
subdir('trials')
