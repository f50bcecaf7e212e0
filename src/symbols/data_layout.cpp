#include "amdmem/symbols/data_layout.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"

namespace amdmem::symbols {

std::string SourceLine::brief() const {
  if (file.empty() || line == 0) return std::string(base_name(file));
  return fmt::format("{}:{}", base_name(file), line);
}

std::string join_path(const std::string& object, const std::string& path) {
  const bool is_fortran_index = path.starts_with('(') && path.find_first_of("-:0123456789") == 1;
  if (object.empty() || path.empty() || path.starts_with('[') || is_fortran_index)
    return object + path;
  return fmt::format("{}.{}", object, path);
}

}  // namespace amdmem::symbols
