#include "symbols/dwarf/ownership.h"

#include <algorithm>

#include "amdmem/base/text.h"

namespace amdmem::symbols {
namespace {

bool has_prefix_in(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool has_part_in(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return text.find(part) != text.npos; });
}

}  // namespace

Language language_of(Die die) {
  // Codes that came after DWARF 5, and that older versions of dwarf.h lack.
  constexpr uint64_t kCpp17 = 0x2a, kCpp20 = 0x2b, kC17 = 0x2c, kFortran18 = 0x2d;
  switch (die.unit().number(DW_AT_language).value_or(0)) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case kC17:
      return Language::kC;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case kCpp17:
    case kCpp20:
      return Language::kCpp;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case kFortran18:
      return Language::kFortran;
    case DW_LANG_Rust:
      return Language::kRust;
    case DW_LANG_Go:
      return Language::kGo;
    default:
      return Language::kUnknown;
  }
}

bool is_library_file(std::string_view path) {
  return has_prefix_in(path, {"/usr/include/", "/usr/local/include/", "/rustc/", "/rust/deps/"}) ||
         has_part_in(path, {"/include/c++/", "/lib/gcc/", "/lib/clang/", "/rustlib/src/",
                            "cargo/registry/", "/.cargo/git/", "/pkg/mod/"});
}

bool is_foreign_file(std::string_view path) {
  return is_library_file(path) ||
         has_part_in(path, {"/third_party/", "/third-party/", "/3rdparty/", "/vendor/", "/_deps/",
                            "/.conan", "/vcpkg_installed/"});
}

bool is_library_name(std::string_view name) {
  return has_prefix_in(name, {"std::", "__gnu_cxx::", "__cxxabiv1::"});
}

bool is_go_library_name(std::string_view name) {
  static const auto kPackages = split(
      "bufio bytes cmp container context crypto encoding errors expvar fmt hash internal io iter "
      "log maps "
      "math net os reflect regexp runtime slices sort strconv strings sync syscall time unique",
      ' ');
  return std::count(kPackages.begin(), kPackages.end(), name.substr(0, name.find_first_of("./"))) >
         0;
}

bool is_rust_library_name(std::string_view name) {
  return has_prefix_in(name, {"std::", "core::", "alloc::", "hashbrown::"});
}

}  // namespace amdmem::symbols
