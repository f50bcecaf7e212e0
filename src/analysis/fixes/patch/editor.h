#pragma once

#include <map>
#include <set>

#include "amdmem/analysis/fix.h"
#include "analysis/fixes/patch/expressions.h"
#include "analysis/fixes/patch/source_tree.h"
#include "analysis/fixes/patch/syntax.h"
#include "analysis/fixes/patch/type_uses.h"

namespace amdmem::analysis::patch {

// Makes the edits of one finding. Every member function may throw Refused.
class Editor {
 public:
  Editor(SourceTree& sources, const Advice& advice) : sources_(sources), advice_(advice) {}

  void operator()(const SeparateMembers& fix);
  void operator()(const PadElement& fix);
  void operator()(const AlignVariables& fix);
  void operator()(const AlignBlocks& fix);
  void operator()(const ReplaceLibraryType& fix) { refuse(Refusal::Kind::kLibrary, fix.type); }
  void operator()(const DivideWork& fix) { refuse(Refusal::Kind::kDivisionOfWork, fix.array); }
  void operator()(const MoveApart& /*fix*/) { refuse(Refusal::Kind::kNoDeclaration); }

  SourceEdits take() { return std::move(edits_); }

 private:
  // In declaration_edits.cpp.
  void edit(const SourceFile& file, size_t offset, size_t length, std::string text);
  [[nodiscard]] std::string alignment(const SourceFile& file,
                                      const symbols::Declaration& declared) const;
  [[nodiscard]] bool is_aligned(const SourceFile& file, size_t first, size_t end) const;
  [[nodiscard]] size_t alignment_place(const SourceFile& file, const Statement& statement,
                                       const symbols::Declaration& declared) const;
  // Stands in for the declaration of a local variable that is used at `place`.
  [[nodiscard]] symbols::Declaration local(const std::string& name,
                                           const symbols::SourceLine& place) const;
  void start_lines(const SourceFile& file, const std::set<size_t>& names,
                   const symbols::Declaration& declared);

  // In struct_edits.cpp.
  // Refuses unless the struct may grow and be aligned, and aligns its allocations.
  void make_room(const StructSyntax& syntax, const symbols::TypeLayout& type);
  void pad_struct(const symbols::TypeLayout& type);

  // In array_edits.cpp.
  void wrap_elements(const PadElement& fix);

  // In allocation_edits.cpp.
  // A size in units of `type` is whole lines already.
  void align_allocation(Site call, std::string_view type, int standard);
  void add_zeroing_allocator(const SourceFile& file, size_t use);

  SourceTree& sources_;
  const Advice& advice_;
  SourceEdits edits_;
};

}  // namespace amdmem::analysis::patch
