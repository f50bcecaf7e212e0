#pragma once

#include <memory>
#include <set>

#include "amdmem/analysis/cache_line.h"
#include "amdmem/symbols/declarations.h"

// Which members of the user's types the samples touch.
namespace amdmem::analysis {

class Session;

struct TypeHeat {
  struct Member {
    AccessCounts counts;
    std::set<uint32_t> tids;
  };
  // An order of the members that makes the type smaller, or brings the used ones into fewer lines.
  struct BetterOrder {
    std::vector<size_t> members;
    uint64_t size = 0, used_lines_now = 0, used_lines = 0;
  };

  std::shared_ptr<const symbols::TypeLayout> layout;
  std::vector<Member> members;  // as in the layout
  uint64_t accesses = 0;
  std::optional<BetterOrder> better_order;
};

// Hottest first. Throws Error if the recording has no memory samples.
std::vector<TypeHeat> find_type_heat(Session& session, uint32_t line_size);

std::optional<TypeHeat::BetterOrder> find_better_order(const TypeHeat& type, uint32_t line_size);

}  // namespace amdmem::analysis
