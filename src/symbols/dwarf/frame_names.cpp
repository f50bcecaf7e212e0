#include "symbols/dwarf/frame_names.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "symbols/dwarf/ownership.h"

namespace amdmem::symbols {
namespace {

// With line tables only, a closure is just "{closure#0}". The generic function that calls it
// names its type, "app::tally::{closure_env#0}", among its arguments.
std::string closure_path_in(std::string_view caller, std::string_view closure) {
  const std::string type =
      fmt::format("::{{closure_env{}",
                  closure.substr(closure.find('#'), closure.find('}') - closure.find('#') + 1));
  std::string path;
  for (size_t at = 0; (at = caller.find(type, at)) != caller.npos; ++at) {
    const size_t start = caller.find_last_of("<>,( &", at) + 1;
    const std::string_view found = caller.substr(start, at - start);
    if (found.empty() || is_rust_library_name(found)) continue;
    if (!path.empty() && path != found) return "";
    path = found;
  }
  return path;
}

}  // namespace

std::string function_name(DebugInfo& debug, std::span<const Die> functions,
                          const std::string& file) {
  const Die& function = functions.front();
  std::string name = debug.qualified_name(function);
  if (name.find('{') == std::string::npos || language_of(function) != Language::kRust) return name;
  // Only the linker's name says what type an "{impl#0}" is for.
  const std::string_view mangled = function.text(DW_AT_linkage_name);
  if (name.find("{impl#") != std::string::npos && !mangled.empty())
    return demangle(mangled, Parameters::kLeftOut);
  if (!name.starts_with("{closure#") || is_library_file(file)) return name;
  if (functions.size() > 1) {
    const std::string caller_file = function.called().file;
    const std::string outer = caller_file == file ? function_name(debug, functions.subspan(1), file)
                                                  : closure_path_in(functions[1].name(), name);
    if (!outer.empty()) return fmt::format("{}::{}", outer, name);
  }
  return fmt::format("{}::{}", base_name(file), name);
}

}  // namespace amdmem::symbols
