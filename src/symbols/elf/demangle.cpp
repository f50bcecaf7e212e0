#include "symbols/elf/demangle.h"

#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace amdmem::symbols {

std::string demangle(std::string_view name, Parameters parameters) {
  if (!name.starts_with("_Z") && !name.starts_with("_R")) return std::string(name);
  const int options = parameters == Parameters::kShown ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
  const std::string mangled(name.substr(0, name.find('@')));  // without the symbol version
  const std::unique_ptr<char, void (*)(void*)> plain(
      cplus_demangle(mangled.c_str(), options | DMGL_AUTO), std::free);
  return plain ? plain.get() : std::string(name);
}

}  // namespace amdmem::symbols
