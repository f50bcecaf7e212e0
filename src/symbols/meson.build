layer_sources = files(
  'address_spaces.cpp',
  'eh_frame.cpp',
  'elf_file.cpp',
  'object_table.cpp',
  'range_history.cpp',
)
layer_deps = [perfdata_dep, x86_dep, dependency('libelf')]
