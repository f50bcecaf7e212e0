# Preloaded into perf as well as amdmem, so it never uses a sanitizer.
kernel_double = shared_module('kernel_double',
  files('caches.cpp', 'encoding.cpp', 'files.cpp', 'hardware.cpp', 'mixed_ops.cpp', 'program_ops.cpp',
    'refusals.cpp', 'rings.cpp'),
  cpp_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
  dependencies: [threads_dep, dl_dep, zydis_dep],
  override_options: ['b_sanitize=none', 'optimization=1', 'unity=off'],
  build_by_default: false)

# The programs that the recorder's tests sample.
activity = executable('activity', 'activity.cpp',
  dependencies: threads_dep,
  override_options: ['b_sanitize=none', 'optimization=1', 'debug=true'],
  cpp_args: ['-fno-omit-frame-pointer'],
  build_by_default: false)
test_programs += [kernel_double, activity]
