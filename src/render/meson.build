layer_deps = [analysis_dep, dependency('nlohmann_json', include_type: 'system')]
subdir('text')
subdir('dump')
subdir('export')
subdir('wording')
subdir('sharing')
subdir('system')
subdir('html')
subdir('tui')
