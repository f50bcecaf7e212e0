#include "symbols/elf/demangle.h"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>  // Fedora and RHEL
#endif

namespace amdmem::symbols {
namespace {

// With the three flags of safe-ctype.h that the demanglers read.
constexpr std::array<uint16_t, 256> character_classes() {
  constexpr uint16_t kDigit = 0x04, kLower = 0x08, kUpper = 0x80;
  std::array<uint16_t, 256> classes{};
  for (int digit = '0'; digit <= '9'; ++digit) classes[digit] = kDigit;
  for (int letter = 'a'; letter <= 'z'; ++letter) classes[letter] = kLower;
  for (int letter = 'A'; letter <= 'Z'; ++letter) classes[letter] = kUpper;
  return classes;
}

}  // namespace

// libiberty's two demanglers may be linked without restriction, but the rest of it is plain LGPL.
// This table is all that they want of the rest.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" constexpr auto _sch_istable = character_classes();

std::string demangle(std::string_view name, Parameters parameters) {
  if (!name.starts_with("_Z") && !name.starts_with("_R")) return std::string(name);
  const int options = parameters == Parameters::kShown ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
  const std::string mangled(name.substr(0, name.find('@')));  // without the symbol version
  // Rust's older names are also valid C++ ones.
  std::unique_ptr<char, void (*)(void*)> plain(rust_demangle(mangled.c_str(), options), std::free);
  if (!plain) plain.reset(cplus_demangle_v3(mangled.c_str(), options));
  return plain ? plain.get() : std::string(name);
}

}  // namespace amdmem::symbols
