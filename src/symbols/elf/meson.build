layer_sources += files(
  'demangle.cpp',
  'elf_file.cpp',
  'elf_symbols.cpp',
  'loader_tables.cpp',
  'mini_debug_info.cpp',
  'shrunk_files.cpp',
  'symbol_table.cpp',
  'text_symbols.cpp',
)
