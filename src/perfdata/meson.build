subdir('read')
subdir('write')
layer_deps = [base_dep, dependency('libzstd')]
