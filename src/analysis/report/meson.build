layer_sources += files(
  'report.cpp',
  'report_diff.cpp',
  'report_inputs.cpp',
  'report_plan.cpp',
)
subdir('keys')
subdir('rows')
