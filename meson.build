project('amdmem', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61.0',
  default_options: [
    'cpp_std=c++20', 'buildtype=plain', 'optimization=2', 'warning_level=2',
    # Most of a file's compile time goes on headers, so files are compiled a dozen at a time.
    # -Dunity=off rebuilds faster after a small edit.
    'unity=on', 'unity_size=12',
  ],
)

cxx = meson.get_compiler('cpp')
is_x86 = host_machine.cpu_family() == 'x86_64'

add_project_arguments(
  # Designated initialisers leave out the members whose default is right.
  cxx.get_supported_arguments('-Wno-missing-field-initializers', '-fno-semantic-interposition'),
  # In a unity build, g++ takes each source file for a header.
  cxx.get_supported_arguments('-Wno-subobject-linkage'),
  '-DAMDMEM_HAS_X86=@0@'.format(is_x86.to_int()),
  language: 'cpp',
)

# With this pass, g++ 12.2 drops the copy of a struct that a callee only passes on by value.
if cxx.get_id() == 'gcc' and cxx.version().version_compare('<13') and get_option('optimization') != '0'
  add_project_arguments('-fno-ipa-modref', language: 'cpp')
endif

public_includes = include_directories('include')

subdir('packaging/requirements')
subdir('src')

amdmem = executable('amdmem', 'src/cli/main.cpp', dependencies: cli_dep, install: true)

subdir('packaging')

if get_option('tests')
  subdir('tests')
  subdir('bench')
  alias_target('test-programs', amdmem, heap_library, test_programs)
endif
