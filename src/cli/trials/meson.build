layer_sources += files(
  'changes.cpp',
  'copies.cpp',
  'experiment.cpp',
  'subject.cpp',
  'try_command.cpp',
  'user_tree.cpp',
)
