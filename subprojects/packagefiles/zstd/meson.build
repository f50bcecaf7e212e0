project('zstd', 'c', version: '1.5.6')

sources = run_command('find', 'lib/common', 'lib/compress', 'lib/decompress', '-name', '*.c',
  check: true).stdout().split()
libzstd_dep = declare_dependency(
  link_with: static_library('zstd', sources, c_args: '-DZSTD_DISABLE_ASM'),
  include_directories: 'lib',
)
