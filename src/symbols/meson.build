layer_deps = [perfdata_dep, x86_dep, elfutils_dep, dl_dep, iberty_dep, unwind_dep]
layer_sources += files(
  'data_layout.cpp',
  'object_symbols.cpp',
  'symbolizer.cpp',
)
subdir('archive')
subdir('dwarf')
subdir('elf')
subdir('go')
subdir('inference')
subdir('locate')
subdir('process')
subdir('unwind')
