# What amdmem needs of the system. Whatever is missing stops the build here, with a remedy.
elsewhere = ('Or make a tarball with scripts/build-portable on another machine: '
  + 'it runs here without a compiler. See docs/install.md.')
remedy = 'Install it; docs/install.md names the package. ' + elsewhere

oldest_compilers = {'gcc': '11', 'clang': '14'}
if cxx.version().version_compare('<' + oldest_compilers.get(cxx.get_id(), '0'))
  error('@0@ @1@ is too old. Install g++ @2@ or clang @3@ or newer, and set CXX to it. @4@'.format(
    cxx.get_id(), cxx.version(), oldest_compilers['gcc'], oldest_compilers['clang'], elsewhere))
endif

if not cxx.has_member('struct perf_event_attr', 'sig_data', prefix: '#include <linux/perf_event.h>')
  error('linux/perf_event.h is older than Linux 5.13. Put a newer copy in DIR/linux, and pass '
    + '-Dcpp_args=-IDIR; the kernel itself may stay as it is. ' + elsewhere)
endif

threads_dep = dependency('threads')
dl_dep = cxx.find_library('dl', required: false)

# Meson falls back on subprojects/ for these four.
fmt_dep = dependency('fmt', version: '>=9', include_type: 'system', not_found_message: remedy)
cli11_dep = dependency('CLI11', version: '>=2.1', include_type: 'system', not_found_message: remedy)
json_dep = dependency('nlohmann_json', include_type: 'system', not_found_message: remedy)
zstd_dep = dependency('libzstd', version: '>=1.4', not_found_message: remedy)

curses_dep = dependency('ncursesw', include_type: 'system', not_found_message: remedy)
absl_dep = []
foreach name : ['absl_flat_hash_map', 'absl_flat_hash_set', 'absl_strings']
  absl_dep += dependency(name, include_type: 'system', not_found_message: remedy)
endforeach
elfutils_dep = []
foreach name : ['libdw', 'libelf', 'liblzma', 'zlib']
  elfutils_dep += dependency(name, not_found_message: remedy)
endforeach

iberty_dep = cxx.find_library('iberty', required: false)
if not iberty_dep.found() or not (cxx.has_header('libiberty/demangle.h') or cxx.has_header('demangle.h'))
  error('libiberty is missing. ' + remedy)
endif

zydis_dep = []
unwind_dep = []
if is_x86
  zydis_dep = cxx.find_library('Zydis', required: false)
  if not zydis_dep.found() or not cxx.has_header_symbol('Zydis/Zydis.h', 'ZydisDecoderDecodeFull')
    error('Zydis 4 is missing. Install libzydis-dev or zydis-devel; Ubuntu 22.04 has neither, so '
      + 'there build Zydis from its source with CMake. ' + elsewhere)
  endif
  unwind_dep = [dependency('libunwind-generic', not_found_message: remedy)]
  # libunwind may have its own _Unwind_* functions, which must not take the place of libgcc's.
  if '-static-libgcc' not in get_option('cpp_link_args')
    unwind_dep = declare_dependency(link_args: '-lgcc_s', dependencies: unwind_dep)
  endif
endif
