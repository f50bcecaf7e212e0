# scripts/test asks for the `test-programs` target.
test_programs = [write_man_pages]

# Either version from the system comes before the wrap.
support_libraries = []
catch2_dep = dependency('catch2', version: '<3', required: false, allow_fallback: false,
  include_type: 'system')
if catch2_dep.found()
  support_libraries += static_library('catch_main', 'support/catch_main.cpp',
    dependencies: catch2_dep, override_options: ['optimization=0'], build_by_default: false)
else
  catch2_dep = dependency('catch2-with-main', include_type: 'system')
endif
test_support_dep = declare_dependency(
  link_with: support_libraries,
  include_directories: include_directories('.'),
  dependencies: catch2_dep,
)

foreach layer : ['base', 'perfdata', 'pmu', 'x86', 'symbols', 'record', 'analysis', 'render']
  unit_sources = []
  unit_deps = []
  subdir('unit' / layer)
  if unit_sources.length() > 0
    # Unoptimised, because Catch2's macros are slow to compile; the code under test is optimised.
    unit_tests = executable('test_' + layer, unit_sources,
      dependencies: [test_support_dep, get_variable(layer + '_dep'), unit_deps],
      override_options: ['optimization=0'], build_by_default: false)
    test(layer, unit_tests, timeout: 300)
    test_programs += unit_tests
  endif
endforeach
subdir('double')
subdir('fuzz')
