#pragma once

#include <map>

#include "amdmem/analysis/finding.h"
#include "amdmem/analysis/session.h"
#include "amdmem/symbols/declarations.h"

namespace amdmem::analysis {

// One of the user's structs around an access.
struct Enclosing {
  std::shared_ptr<const symbols::TypeLayout> layout;
  uint64_t offset = 0;  // of the access within it
};

struct DataName {
  std::string object;              // a variable or a pointer; empty if unknown
  std::vector<Enclosing> structs;  // outermost first
  std::string type;                // that of the first of them, else of the element
  uint64_t size = 0;               // of a variable
  const std::vector<symbols::Place>* allocation = nullptr;  // the call stack of a heap block's
};

// Says what an access is to: by its address where that has a name, else by its code.
class DataNamer {
 public:
  explicit DataNamer(Session& session) : session_(session) {}

  // `address` may be 0.
  DataName name(symbols::ImageId image, symbols::Place code, uint64_t address, uint64_t time);
  DataName name(symbols::Place code);

 private:
  void add_type(const symbols::Type& type, uint64_t offset, DataName& named);

  Session& session_;
  std::map<std::pair<const symbols::Mapping*, uint64_t>, DataName> by_code_;
};

// The member of `layout` that has that byte; null in a hole.
const symbols::TypeLayout::Member* member_at(const symbols::TypeLayout& layout, uint64_t offset);
// Gives `data` the innermost struct around an access, and adds its member there.
void name_member(const DataName& named, FindingData& data);

}  // namespace amdmem::analysis
