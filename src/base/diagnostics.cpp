#include "amdmem/base/diagnostics.h"

namespace amdmem {

void Diagnostics::warn(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (warnings_.insert(message).second) show_warning(message);
}

void Diagnostics::note(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  show_note(message);
}

void Diagnostics::progress(std::string_view step, uint64_t done, uint64_t total) {
  const std::scoped_lock lock(mutex_);
  show_progress(step, done, total);
}

std::vector<std::string> Diagnostics::warnings() const {
  const std::scoped_lock lock(mutex_);
  return {warnings_.begin(), warnings_.end()};
}

}  // namespace amdmem
