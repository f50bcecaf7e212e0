// Parts a struct's members, or gives each object of it whole lines. Members keep their order.

#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis::patch {
namespace {

// Padding more elements than this may outgrow a stack, or the room for static data.
constexpr uint64_t kMostElementsPadded = 16384;

}  // namespace

void Editor::make_room(const StructSyntax& syntax, const symbols::TypeLayout& type) {
  SourceTree::Scope scope = sources_.scope_of(type.declared);
  const uint32_t gained = type.alignment < advice_.line_size ? advice_.line_size : 0;
  const TypeUses uses = find_type_uses(sources_, scope, syntax, type.name, gained);
  // The recording must agree with the source on where objects live. Another thread's stack is
  // anonymous memory too.
  const bool may_be_local =
      uses.has_variables && advice_.region.kind == Region::Kind::kAnonymous && !advice_.block;
  if (advice_.is_on_heap && !uses.is_allocated && !may_be_local)
    refuse(Refusal::Kind::kUnknownAllocation, type.name,
           advice_.block ? advice_.block->allocated_at : type.declared.source);
  if (const Site& site = uses.new_at;
      site.file != nullptr && gained != 0 && type.declared.build->standard < 2017)
    refuse(Refusal::Kind::kOldStandard, type.name, site.file->place(site.index));
  for (const Site& call : uses.allocations)
    align_allocation(call, type.name, type.declared.build->standard);
}

void Editor::operator()(const SeparateMembers& fix) {
  const symbols::TypeLayout& type = *fix.type;
  const SourceFile& file = sources_.file_of(type.declared);
  const StructSyntax syntax = find_struct(file, type);
  std::set<size_t> names;
  for (const uint32_t member : fix.line_starts) {
    const size_t name = syntax.names[member];
    if (name == 0 || type.members[member].is_bit_field)
      refuse(Refusal::Kind::kUnreadDeclaration, type.members[member].name,
             {file.path(), type.members[member].line});
    // It may be aligned and still share a line, if its memory is not.
    if (is_aligned(file, parse_statement(file, name).first, name))
      refuse(type.alignment < advice_.line_size ? Refusal::Kind::kSourceChanged
                                                : Refusal::Kind::kUnknownAllocation,
             type.name, file.place(name));
    names.insert(name);
  }
  make_room(syntax, type);
  start_lines(file, names, type.declared);
}

void Editor::pad_struct(const symbols::TypeLayout& type) {
  const SourceFile& file = sources_.file_of(type.declared);
  const StructSyntax syntax = find_struct(file, type);
  const size_t first = syntax.names.front();
  if (type.alignment >= advice_.line_size || type.members.back().size > type.size)
    refuse(Refusal::Kind::kUnknownAllocation, type.name, file.place(syntax.key));
  if (is_aligned(file, syntax.key, syntax.open) || is_aligned(file, syntax.open + 1, first))
    refuse(Refusal::Kind::kSourceChanged, type.name, file.place(syntax.key));
  make_room(syntax, type);
  const std::string aligned = alignment(file, type.declared);
  if (!aligned.starts_with("_Alignas"))
    return edit(file, file[syntax.key].end(), 0, " " + aligned.substr(0, aligned.size() - 1));
  // C11 can align a struct only through a member.
  if (first == 0 || type.members.front().is_bit_field)
    refuse(Refusal::Kind::kUnreadDeclaration, type.name, file.place(syntax.key));
  start_lines(file, {first}, type.declared);
}

void Editor::operator()(const PadElement& fix) {
  if (fix.count > kMostElementsPadded) refuse(Refusal::Kind::kTooLarge, fix.array);
  fix.element->is_users_struct() ? pad_struct(*fix.element) : wrap_elements(fix);
}

}  // namespace amdmem::analysis::patch
