#pragma once

#include <set>

#include "analysis/fixes/patch/source_tree.h"
#include "analysis/fixes/patch/syntax.h"

namespace amdmem::analysis::patch {

// What the program does with a struct, and with those that hold it, that a new layout could upset.
// Names are matched without regard to scope, so this errs towards caution.
struct TypeUses {
  bool may_align = true;          // every object of it would get the alignment that it asks for
  bool may_reorder = true;        // nothing sets or reads its members by position
  bool uses_new = false;          // which aligns only from C++17 on
  bool is_sized_by_type = false;  // some allocation grows with it
  bool is_in_a_mapping = false;   // of a fixed size, though no less than a page
  bool has_variables = false;
  std::set<Site> allocations;  // calls of malloc and calloc, which must then align
};

// Refuses if the program depends on the struct's size or offsets.
TypeUses find_type_uses(const SourceTree::Scope& scope, const StructSyntax& syntax,
                        const std::string& type, uint32_t line_size);

}  // namespace amdmem::analysis::patch
