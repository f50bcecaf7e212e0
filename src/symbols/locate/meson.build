layer_sources += files(
  'build_id_cache.cpp',
  'debuginfod.cpp',
  'file_identity.cpp',
  'jit_dump.cpp',
  'object_files.cpp',
  'object_files_of_system.cpp',
  'open_binaries.cpp',
  'perf_map.cpp',
)
