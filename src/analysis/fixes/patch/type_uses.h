#pragma once

#include <set>

#include "analysis/fixes/patch/source_tree.h"
#include "analysis/fixes/patch/syntax.h"

namespace amdmem::analysis::patch {

// What a struct's new layout asks of the rest of the program.
struct TypeUses {
  Site new_at;                 // `new` aligns only from C++17 on
  std::set<Site> allocations;  // calls of malloc and calloc, which must then align
  bool is_allocated = false;   // in some way that grows with it
  bool has_variables = false;
};

// Follows the struct, and those that hold it, from each mention in the scope. Refuses at the first
// use that is not known to be harmless. `alignment` is what it would gain; 0 if it has enough.
TypeUses find_type_uses(SourceTree& sources, SourceTree::Scope& scope, const StructSyntax& syntax,
                        const std::string& type, uint32_t alignment);

}  // namespace amdmem::analysis::patch
