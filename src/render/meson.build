layer_deps = [analysis_dep, dependency('nlohmann_json', include_type: 'system')]
subdir('text')
subdir('sharing')
subdir('system')
subdir('html')
subdir('annotate')
subdir('tui')
