project('fmt', 'cpp', version: '10.2.1', default_options: ['cpp_std=c++20'])

fmt_dep = declare_dependency(
  link_with: static_library('fmt', 'src/format.cc', include_directories: 'include'),
  include_directories: 'include',
)
