#pragma once

#include <map>

#include "amdmem/perfdata/jit_log.h"
#include "amdmem/perfdata/recording.h"

namespace amdmem::symbols {

// One process's part of a recording's JIT log. Questions have no time, so an address that held one
// thing and then another gets no answer.
class JitIndex {
 public:
  // By process. Throws FormatError.
  static std::map<uint32_t, JitIndex> read(const perfdata::Recording& recording);

  // The named code, as the lines of a perf map.
  [[nodiscard]] std::string names() const;
  // These may be null.
  [[nodiscard]] const perfdata::JitCode* code_at(uint64_t address) const;
  [[nodiscard]] const perfdata::ManagedObject* object_at(uint64_t address) const;
  // As many of them as one copy has.
  [[nodiscard]] Bytes bytes_at(uint64_t address, uint64_t size) const;

 private:
  void keep_unambiguous(std::vector<perfdata::JitCode> code);

  std::map<uint64_t, perfdata::JitCode> code_;                // by start; none overlap
  std::multimap<uint64_t, perfdata::ManagedObject> objects_;  // by line
};

}  // namespace amdmem::symbols
