#pragma once

#include <cstdint>
#include <vector>

namespace amdmem::record {

// The processes that amdmem starts while it lives, and all of theirs. It adopts their orphans, so
// that not even a daemon gets away.
class Family {
 public:
  Family();
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  ~Family();

  // Those that still run.
  [[nodiscard]] std::vector<uint32_t> processes() const;
  [[nodiscard]] std::vector<uint32_t> threads() const;

  // Moves each thread that could run elsewhere onto these CPUs, until end().
  void confine(const std::vector<uint32_t>& cpus);
  // Returns early if none is left.
  void wait_for_end(double seconds) const;
  // Asks them to end, and kills those that have not in a few seconds. Returns how many there were.
  size_t end();

 private:
  [[nodiscard]] std::vector<uint32_t> members() const;

  std::vector<uint32_t> strangers_;  // children from before, as a shell's `exec` leaves
  bool has_confined_ = false;
};

}  // namespace amdmem::record
