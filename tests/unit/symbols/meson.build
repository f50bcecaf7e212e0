unit_sources = files('address_spaces_test.cpp', 'demangle_test.cpp', 'dwarf_types_test.cpp',
  'inference_test.cpp')
unit_deps = [declare_dependency(include_directories: include_directories('../../../src'))]
