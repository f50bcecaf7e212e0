#pragma once

#include <map>

#include "amdmem/symbols/declarations.h"
#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {

// Turns types and declarations into plain values, each once.
class Layouts {
 public:
  const std::shared_ptr<const TypeLayout>& of(const TypeNode& type);
  // Null if `field` is not one of the type's.
  std::shared_ptr<const Route> route(const TypeNode& type, const Field& field);
  Declaration declaration(DebugInfo& debug, Die die);

 private:
  std::shared_ptr<const Build> build_of(DebugInfo& debug, Die unit);

  std::map<const TypeNode*, std::shared_ptr<const TypeLayout>> layouts_;
  std::map<const void*, std::shared_ptr<const Build>> builds_;  // by unit
  std::map<const DebugInfo*, std::shared_ptr<const std::vector<std::string>>> units_;
};

}  // namespace amdmem::symbols
