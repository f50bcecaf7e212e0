#include "symbols/dwarf/common_blocks.h"

#include "amdmem/base/bytes.h"

namespace amdmem::symbols {
namespace {

// A block is in a procedure, which may be in another, in a module.
constexpr int kMaxBlockDepth = 3;

template <class Fits>
Die common_block_in(Die scope, const Fits& fits, int depth) {
  for (Die die = scope.first_child(); die; die = die.next_sibling()) {
    if (die.tag() == DW_TAG_common_block && fits(die)) return die;
    if (depth == kMaxBlockDepth || (die.tag() != DW_TAG_subprogram && die.tag() != DW_TAG_module))
      continue;
    if (const Die found = common_block_in(die, fits, depth + 1)) return found;
  }
  return {};
}

}  // namespace

Die find_common_block(DebugInfo& debug, TypeTable& types, std::string_view symbol, uint64_t size) {
  const auto fits = [&](Die block) {
    if (block.text(DW_AT_linkage_name) != symbol && block.name() != symbol) return false;
    const TypeNode* type = types.read(debug, block);
    return type != nullptr && !type->members().empty() &&
           (type->size == size || round_up(type->size, sizeof(uint64_t)) == size);
  };
  if (!symbol.ends_with('_')) return {};
  for (const Die& unit : debug.units()) {
    if (language_of(unit) != Language::kFortran) continue;
    if (const Die found = common_block_in(unit, fits, 0)) return found;
  }
  return {};
}

}  // namespace amdmem::symbols
