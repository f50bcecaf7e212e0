# The pages and scripts are committed, so that a cross build need not run what it builds.
# scripts/generate makes them anew.
write_man_pages = executable('write-man-pages', 'write_man_pages.cpp',
  dependencies: cli_dep, override_options: ['optimization=0'], build_by_default: false)

datadir = get_option('datadir')
install_subdir('../man', install_dir: get_option('mandir') / 'man1', strip_directory: true)
install_data('../completions/amdmem.bash', rename: 'amdmem',
  install_dir: datadir / 'bash-completion/completions')
install_data('../completions/_amdmem', install_dir: datadir / 'zsh/site-functions')
install_data('../completions/amdmem.fish', install_dir: datadir / 'fish/vendor_completions.d')
