layer_sources += files('browser.cpp', 'code_pages.cpp', 'curses.cpp', 'findings_page.cpp', 'report_page.cpp')
layer_deps += dependency('ncursesw', include_type: 'system')
