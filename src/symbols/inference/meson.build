layer_sources += files(
  'bindings.cpp',
  'call_sites.cpp',
  'entry_arguments.cpp',
  'function_flow.cpp',
  'inference.cpp',
  'pointer_targets.cpp',
  'type_interpreter.cpp',
  'value.cpp',
)
