# --heap finds its library from the program's own place, so that any prefix works.
heap_library_name = 'libamdmem-heap.so'
heap_install_dir = get_option('libdir') / 'amdmem'
up_from_bindir = ''
foreach part : get_option('bindir').split('/')
  up_from_bindir += '../'
endforeach
heap_places = configure_file(output: 'heap_places.h', configuration: {
  'AMDMEM_HEAP_LIBRARY_BUILT': '"src/record/@0@"'.format(heap_library_name),
  'AMDMEM_HEAP_LIBRARY_INSTALLED': '"@0@"'.format(up_from_bindir / heap_install_dir / heap_library_name),
})

layer_sources = files(
  'capture.cpp',
  'counting/counting.cpp',
  'counting/ratios.cpp',
  'diagnosis.cpp',
  'heap/heap_filter.cpp',
  'heap/heap_log.cpp',
  'jit/hotspot.cpp',
  'jit/java_heap.cpp',
  'jit/jit_logger.cpp',
  'kernel/event_set.cpp',
  'kernel/opened_events.cpp',
  'kernel/refusal.cpp',
  'kernel/ring_set.cpp',
  'known_workloads.cpp',
  'output/machine_features.cpp',
  'output/output_file.cpp',
  'output/recording_output.cpp',
  'pacing/pacer.cpp',
  'pacing/tick_cost.cpp',
  'pipeline.cpp',
  'rate_watch.cpp',
  'recorder.cpp',
  'runs/family.cpp',
  'runs/placements.cpp',
  'runs/runner.cpp',
  'sources/sources.cpp',
  'sources/tick_source.cpp',
  'tasks/binaries.cpp',
  'tasks/jit_maps.cpp',
  'tasks/moved_text.cpp',
  'tasks/process_table.cpp',
  'tasks/procfs.cpp',
  'tasks/scope.cpp',
  'tasks/signal_watch.cpp',
  'tasks/workload.cpp',
  'watch/suspects.cpp',
)
if is_x86
  layer_sources += files(
    'sources/code_reader.cpp',
    'sources/first_frame.cpp',
    'sources/ibs_source.cpp',
    'sources/page_probe.cpp',
    'sources/software_source.cpp',
    'watch/breakpoints.cpp',
    'watch/round_guard.cpp',
    'watch/rounds.cpp',
    'watch/watcher.cpp',
  )
endif
layer_deps = [pmu_dep, x86_dep, symbols_dep]

# It runs inside the user's program, so it brings no other library, not even a sanitizer's.
heap_library = shared_module('amdmem-heap',
  files(
    'heap/preload/hooks.cpp',
    'heap/preload/log_writer.cpp',
    'heap/preload/next_allocator.cpp',
    'heap/preload/stack_trace.cpp',
  ),
  include_directories: [public_includes, include_directories('..')],
  cpp_args: ['-fno-exceptions', '-fasynchronous-unwind-tables', '-fno-builtin'],
  link_args: ['-static-libgcc', '-Wl,-z,now'],
  dependencies: [threads_dep, dl_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'optimization=2'],
  install: true,
  install_dir: heap_install_dir,
)
