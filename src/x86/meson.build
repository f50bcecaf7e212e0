layer_sources = files('control_flow.cpp', 'flow.cpp', 'loop.cpp', 'value_graph.cpp')
layer_deps = [base_dep, zydis_dep]
if is_x86
  layer_sources += files('block_model.cpp', 'block_solver.cpp', 'function_code.cpp', 'instruction.cpp',
                         'jump_tables.cpp', 'unknown_code.cpp')
endif
