#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace amdmem {

// Where the lower layers send warnings and progress. Safe to call from any thread.
// The base class only remembers; the cli layer's subclass prints.
class Diagnostics {
 public:
  virtual ~Diagnostics() = default;

  // A repeated warning is passed on once.
  void warn(const std::string& message);
  // A plain status line, such as record's closing line.
  void note(const std::string& message);
  // `done == total` ends the step.
  void progress(std::string_view step, uint64_t done, uint64_t total);

  [[nodiscard]] std::vector<std::string> warnings() const;

 protected:
  virtual void show_warning(const std::string& /*message*/) {}
  virtual void show_note(const std::string& /*message*/) {}
  virtual void show_progress(std::string_view /*step*/, uint64_t /*done*/, uint64_t /*total*/) {}

 private:
  mutable std::mutex mutex_;
  std::set<std::string> warnings_;
};

}  // namespace amdmem
