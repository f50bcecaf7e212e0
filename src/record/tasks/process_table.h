#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "amdmem/perfdata/side_band.h"

namespace amdmem::record {

class Binary;

// The live tasks and their mappings, as of the last record applied.
class ProcessTable {
 public:
  struct Mapping {
    uint64_t end = 0;
    std::shared_ptr<const perfdata::MmapRecord> origin;  // this may be only a part of it
    Binary* binary = nullptr;
  };

  // `binary` is the file behind an executable mapping.
  void apply(const perfdata::SideBand& side_band, Binary* binary = nullptr);

  // Whether the process was seen from its fork or exec, or has been described.
  [[nodiscard]] bool knows(uint32_t pid) const;
  void mark_known(uint32_t pid) { processes_[pid].known = true; }
  [[nodiscard]] const Mapping* mapping_at(uint32_t pid, uint64_t address) const;
  // What is mapped just below `start` and just above `end`, if within `reach`.
  [[nodiscard]] std::vector<const perfdata::MmapRecord*> neighbours(uint32_t pid, uint64_t start,
                                                                    uint64_t end,
                                                                    uint64_t reach) const;
  [[nodiscard]] bool is_64_bit(uint32_t pid) const;
  [[nodiscard]] std::vector<uint32_t> pids() const;
  [[nodiscard]] size_t thread_count(uint32_t pid) const;
  [[nodiscard]] size_t thread_count() const;
  // Records from which a reader gets this table again.
  [[nodiscard]] std::vector<perfdata::SideBand> describe() const;

 private:
  struct Process {
    bool known = false;
    std::map<uint32_t, std::string> thread_names;
    std::map<uint64_t, Mapping> mappings;  // by start; none overlap
  };

  void add_mapping(const perfdata::MmapRecord& map, Binary* binary);
  void add_task(const perfdata::TaskRecord& fork);

  std::unordered_map<uint32_t, Process> processes_;
  std::map<uint64_t, std::string> cgroups_;
};

}  // namespace amdmem::record
