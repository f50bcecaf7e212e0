layer_sources += files(
  'demangle.cpp',
  'elf_file.cpp',
  'elf_symbols.cpp',
  'symbol_table.cpp',
  'text_symbols.cpp',
)
