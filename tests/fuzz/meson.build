fuzz_targets = static_library('fuzz_targets', 'targets.cpp',
  include_directories: include_directories('../../src'),
  dependencies: render_dep, build_by_default: false)

test_programs += executable('fuzz_replay', 'replay_main.cpp',
  link_with: fuzz_targets, dependencies: render_dep, build_by_default: false)

# For scripts/fuzz, which builds with clang.
if cxx.get_id() == 'clang'
  executable('fuzzer', 'libfuzzer_main.cpp', link_args: '-fsanitize=fuzzer',
    link_with: fuzz_targets, dependencies: render_dep, build_by_default: false)
endif
