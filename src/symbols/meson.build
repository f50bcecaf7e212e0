layer_deps = [
  perfdata_dep,
  x86_dep,
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('zlib'),
  dependency('dl'),
  cxx.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]
if is_x86
  # libunwind has its own _Unwind_* functions, which must not take the place of libgcc's.
  layer_deps += declare_dependency(link_args: ['-lgcc_s'], dependencies: dependency('libunwind-generic'))
endif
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
