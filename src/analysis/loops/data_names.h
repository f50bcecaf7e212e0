#pragma once

#include <map>

#include "amdmem/analysis/session.h"
#include "amdmem/symbols/declarations.h"

namespace amdmem::analysis {

// One of the user's structs around an access.
struct Enclosing {
  std::shared_ptr<const symbols::TypeLayout> layout;
  uint64_t offset = 0;  // of the access within it
};

struct DataName {
  std::string object;              // a variable, a pointer or an allocation; empty if unknown
  std::vector<Enclosing> structs;  // outermost first
};

// Says what an access is to: by its address where that has a name, else by its code.
class DataNamer {
 public:
  explicit DataNamer(Session& session) : session_(session) {}

  // `address` may be 0.
  DataName name(symbols::ImageId image, symbols::Place code, uint64_t address, uint64_t time);

 private:
  std::vector<Enclosing> structs_around(const symbols::Type& type, uint64_t offset);

  Session& session_;
  std::map<std::pair<const symbols::Mapping*, uint64_t>, DataName> by_code_;
};

// The member of `layout` that has that byte; null in a hole.
const symbols::TypeLayout::Member* member_at(const symbols::TypeLayout& layout, uint64_t offset);

}  // namespace amdmem::analysis
