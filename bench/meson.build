# OUTPUT SAMPLES BINARY [-z] [-g] [--wide] [--much-code]. The tests use it too.
make_recording = executable('make_recording', 'make_recording.cpp',
  dependencies: symbols_dep, build_by_default: false)
test_programs += make_recording

executable('subject', 'subject.cpp',
  dependencies: [threads_dep, json_dep],
  override_options: ['debug=true', 'werror=false'], build_by_default: false)

# For recording.py.
executable('drain_rate', 'drain_rate.cpp',
  dependencies: record_dep, include_directories: include_directories('../src'), build_by_default: false)
executable('recorded_work', 'recorded_work.cpp', build_by_default: false)
executable('interrupted_work', 'interrupted_work.cpp', dependencies: threads_dep, build_by_default: false)
executable('waiting_work', 'waiting_work.cpp', dependencies: threads_dep, build_by_default: false)
