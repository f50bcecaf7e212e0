layer_sources += files(
  'account.cpp',
  'addresses.cpp',
  'data_names.cpp',
  'hot_code.cpp',
  'instruction_samples.cpp',
  'loop_rows.cpp',
  'take_account.cpp',
  'walk.cpp',
)
