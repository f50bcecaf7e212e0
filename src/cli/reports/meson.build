layer_sources += files(
  'commands.cpp',
  'dump_command.cpp',
  'export_command.cpp',
  'input_options.cpp',
  'output_file.cpp',
  'pager.cpp',
  'report_command.cpp',
  'report_request.cpp',
  'script_command.cpp',
  'web_report.cpp',
)
