# Each layer depends only on layers before it. The `layers` target links each one alone, so a
# call into a later layer fails to link.
layer_checks = []
foreach layer : ['base', 'perfdata', 'pmu', 'x86', 'symbols', 'record', 'analysis', 'render', 'cli']
  layer_sources = []
  layer_deps = []
  subdir(layer)
  layer_library = static_library(layer, layer_sources,
    include_directories: public_includes, dependencies: layer_deps)
  set_variable(layer + '_dep', declare_dependency(
    link_with: layer_library, include_directories: public_includes, dependencies: layer_deps))
  layer_checks += shared_library('alone_' + layer,
    link_whole: layer_library, dependencies: layer_deps, build_by_default: false)
endforeach
alias_target('layers', layer_checks)
