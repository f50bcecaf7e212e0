unit_sources = files(
  'advice_test.cpp',
  'findings_test.cpp',
  'judging_test.cpp',
  'locality_test.cpp',
  'moves_test.cpp',
  'parting_test.cpp',
  'pricing_test.cpp',
  'report_test.cpp',
  'short_names_test.cpp',
  'trial_test.cpp',
)
unit_deps = [declare_dependency(include_directories: include_directories('../../../src'))]
