subdir('read')
subdir('write')
layer_deps = [base_dep, zstd_dep]
