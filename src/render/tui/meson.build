layer_sources += files('browser.cpp', 'code_pages.cpp', 'findings_page.cpp', 'report_page.cpp')
# Last in the layer, so that a unity build does not leak its macros into other files.
layer_sources += files('curses.cpp')
layer_deps += curses_dep
