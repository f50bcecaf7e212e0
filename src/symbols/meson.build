layer_sources = files(
  'address_spaces.cpp',
  'data_layout.cpp',
  'debuginfod.cpp',
  'demangle.cpp',
  'dwarf/debug_info.cpp',
  'dwarf/die.cpp',
  'dwarf/field_walk.cpp',
  'dwarf/type_table.cpp',
  'dwarf/unit_index.cpp',
  'eh_frame.cpp',
  'elf_file.cpp',
  'elf_symbols.cpp',
  'file_identity.cpp',
  'heap_index.cpp',
  'inference/bindings.cpp',
  'inference/function_flow.cpp',
  'inference/inference.cpp',
  'inference/machine.cpp',
  'inference/objects.cpp',
  'inference/value.cpp',
  'named_object.cpp',
  'object_files.cpp',
  'object_table.cpp',
  'range_history.cpp',
  'stack_walker.cpp',
  'symbol_table.cpp',
  'symbolizer.cpp',
  'text_symbols.cpp',
  'unwinder.cpp',
)
layer_deps = [
  perfdata_dep,
  x86_dep,
  dependency('libdw'),
  dependency('libelf'),
  dependency('zlib'),
  dependency('dl'),
  cxx.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]
if is_x86
  # libunwind has its own _Unwind_* functions, which must not take the place of libgcc's.
  layer_deps += declare_dependency(link_args: ['-lgcc_s'], dependencies: dependency('libunwind-generic'))
endif
