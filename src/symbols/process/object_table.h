#pragma once

#include <map>
#include <tuple>

#include "amdmem/symbols/address_spaces.h"

namespace amdmem::symbols {

// Sorts mapping records into objects, named as perf names them.
class ObjectTable {
 public:
  ObjectTable(std::vector<Object>& objects, const std::vector<perfdata::BuildIdEntry>& build_ids);

  ObjectId intern(const perfdata::MmapRecord& record);
  ObjectId intern(const perfdata::KsymbolRecord& record);

 private:
  ObjectId intern(Object object);
  [[nodiscard]] Object kernel_object(const perfdata::MmapRecord& record) const;
  [[nodiscard]] std::string build_id_of(const std::string& path) const;

  std::vector<Object>& objects_;
  std::map<std::string, std::string> build_ids_;  // by path; empty if a path has had several
  std::string kernel_path_ = "[kernel.kallsyms]";
  std::map<std::tuple<std::string, std::string, uint64_t, uint64_t>, ObjectId> ids_;
};

}  // namespace amdmem::symbols
