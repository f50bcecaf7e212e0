layer_sources = files('flow.cpp', 'loop.cpp')
layer_deps = [base_dep, zydis_dep]
if is_x86
  layer_sources += files('block_model.cpp', 'block_solver.cpp', 'function_code.cpp', 'instruction.cpp',
                         'unknown_code.cpp')
endif
