#include "amdmem/symbols/data_layout.h"

#include <fmt/core.h>

#include "amdmem/base/text.h"

namespace amdmem::symbols {

std::string SourceLine::brief() const {
  if (file.empty() || line == 0) return std::string(base_name(file));
  return fmt::format("{}:{}", base_name(file), line);
}

std::string join_path(const std::string& object, const std::string& path) {
  if (object.empty() || path.empty() || path.starts_with('[')) return object + path;
  return fmt::format("{}.{}", object, path);
}

}  // namespace amdmem::symbols
