// Parts a struct's members, or gives each object of it whole lines.

#include <algorithm>

#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis::patch {
namespace {

constexpr uint64_t kSmallestPage = 4096;
// Padding more elements than this may outgrow a stack, or the room for static data.
constexpr uint64_t kMostElementsPadded = 16384;

// Whether the body is nothing but simple members, on one line each, whose initial values do not
// depend on each other.
bool is_plain_list(const StructSyntax& syntax, const symbols::TypeLayout& type) {
  const SourceFile& file = *syntax.file;
  size_t next = syntax.open + 1;
  for (size_t member = 0; member < type.members.size(); ++member) {
    const size_t name = syntax.names[member];
    if (name == 0 || !type.members[member].is_simple || type.members[member].is_bit_field)
      return false;
    const Statement statement = parse_statement(file, name);
    if (statement.first != next || statement.declarators.size() > 1 ||
        file[next].line != file[next - 1].line + 1 || file[statement.end()].line != file[next].line)
      return false;
    for (size_t at = name + 1; at < statement.end(); ++at)
      if (file[at].is_word() && !file[at].is_any({"true", "false", "nullptr"})) return false;
    next = statement.end() + 1;
    const size_t rest = file[statement.end()].end();
    const std::string_view tail =
        std::string_view(*file.text()).substr(rest, file.text()->find('\n', rest) - rest);
    if (tail.find("/*") != tail.npos && tail.find("*/") == tail.npos) return false;
  }
  return next == file[syntax.open].partner && file[next].line > file[next - 1].line;
}

}  // namespace

Editor::Struct Editor::examine(const symbols::TypeLayout& type, uint64_t size) {
  Struct examined{find_struct(sources_.file_of(type.declared), type)};
  const SourceFile& file = *examined.syntax.file;
  const size_t open = examined.syntax.open;
  if (file.spelling(open, file[open].partner + 1).find(gap()) != std::string::npos &&
      type.size < advice_.line_size)
    refuse(Refusal::Kind::kSourceChanged, type.name, file.place(open));
  const TypeUses& uses = examined.uses = find_type_uses(
      sources_.scope_of(type.declared), examined.syntax, type.name, advice_.line_size);
  // Another thread's stack is anonymous memory too.
  const bool may_be_local =
      uses.has_variables && advice_.region.kind == Region::Kind::kAnonymous && !advice_.block;
  const bool has_room = uses.is_in_a_mapping
                            ? size != 0 && size <= kSmallestPage
                            : !advice_.is_on_heap || uses.is_sized_by_type || may_be_local;
  if (!has_room)
    refuse(Refusal::Kind::kUnknownAllocation, type.name,
           advice_.block ? advice_.block->allocated_at : symbols::SourceLine());
  const bool is_c = type.declared.language == symbols::Language::kC;
  const bool can_allocate = type.declared.build->standard >= (is_c ? 2011 : 2017);
  if (!uses.may_align || (!can_allocate && (uses.uses_new || !uses.allocations.empty())))
    examined.method = Method::kGap;
  return examined;
}

void Editor::align_allocations(const Struct& examined, const symbols::TypeLayout& type) {
  if (examined.method != Method::kAlign) return;
  for (const Site& call : examined.uses.allocations) align_allocation(call, type.name);
}

bool Editor::regroup(const StructSyntax& syntax, const SeparateMembers& fix) {
  if (!is_plain_list(syntax, *fix.type)) return false;
  const SourceFile& file = *syntax.file;
  const std::string& text = *file.text();
  // A member that no thread was seen to use stays after the one before it.
  std::vector<std::string> lines_of(fix.groups.size());
  size_t group = 0, end = 0;
  for (uint32_t member = 0; member < syntax.names.size(); ++member) {
    for (size_t index = 0; index < fix.groups.size(); ++index)
      if (std::count(fix.groups[index].begin(), fix.groups[index].end(), member) > 0) group = index;
    const Statement statement = parse_statement(file, syntax.names[member]);
    const size_t start = file.line_start(statement.first);
    end = text.find('\n', start) + 1;
    std::string line = text.substr(start, end - start);
    if (group > 0 && lines_of[group].empty())
      line.insert(file[statement.first].offset - start, alignment(file, fix.type->declared));
    lines_of[group] += line;
  }
  std::string body;
  for (const std::string& lines : lines_of) body += lines;
  const size_t start = file.line_start(syntax.open + 1);
  edit(file, start, end - start, body);
  return true;
}

void Editor::operator()(const SeparateMembers& fix) {
  const symbols::TypeLayout& type = *fix.type;
  Struct examined = examine(type, type.size + (fix.line_starts.size() + 1) * advice_.line_size);
  const SourceFile& file = *examined.syntax.file;
  std::set<size_t> names;
  for (const uint32_t member : fix.line_starts) {
    const size_t name = examined.syntax.names[member];
    if (name == 0)
      refuse(Refusal::Kind::kUnreadDeclaration, type.members[member].name,
             {file.path(), type.members[member].line});
    // It may be aligned and still share a line, if its memory is not.
    if (is_aligned(file, parse_statement(file, name).first, name))
      refuse(type.alignment < advice_.line_size ? Refusal::Kind::kSourceChanged
                                                : Refusal::Kind::kUnknownAllocation,
             type.name, file.place(name));
    if (type.members[member].is_bit_field) examined.method = Method::kGap;
    names.insert(name);
  }
  align_allocations(examined, type);
  const bool may_move = examined.method == Method::kAlign && examined.uses.may_reorder &&
                        fix.gains_by_moving() && advice_.fixes.size() == 1;
  if (!may_move || !regroup(examined.syntax, fix))
    start_lines(file, names, examined.method, type.declared);
}

void Editor::pad_struct(const symbols::TypeLayout& type) {
  Struct examined = examine(type, 0);
  const StructSyntax& syntax = examined.syntax;
  const SourceFile& file = *syntax.file;
  if (is_aligned(file, syntax.key, syntax.open) ||
      (syntax.names.front() != 0 && is_aligned(file, syntax.open + 1, syntax.names.front())))
    refuse(type.alignment < advice_.line_size ? Refusal::Kind::kSourceChanged
                                              : Refusal::Kind::kUnknownAllocation,
           type.name, file.place(syntax.key));
  if (type.members.back().size > type.size)
    refuse(Refusal::Kind::kUnknownAllocation, type.name, file.place(syntax.key));
  const std::string aligned = alignment(file, type.declared);
  // C11 can align a struct only through a member.
  const bool by_member = aligned.starts_with("_Alignas");
  if (by_member && (syntax.names.front() == 0 || type.members.front().is_bit_field))
    examined.method = Method::kGap;
  align_allocations(examined, type);
  if (examined.method == Method::kGap) {
    const size_t close = file[syntax.open].partner;
    if (file[close - 1].line == file[close].line)
      return edit(file, file[close].offset, 0, gap() + " ");
    const size_t last = *std::max_element(syntax.names.begin(), syntax.names.end());
    edit(file, file.line_start(close), 0,
         file.break_like(last).substr(file.newline().size()) + gap() + file.newline());
  } else if (by_member) {
    start_lines(file, {syntax.names.front()}, Method::kAlign, type.declared);
  } else {
    edit(file, file[syntax.key].end(), 0, " " + aligned.substr(0, aligned.size() - 1));
  }
}

void Editor::operator()(const PadElement& fix) {
  if (fix.count > kMostElementsPadded) refuse(Refusal::Kind::kTooLarge, fix.array);
  fix.element->is_users_struct() ? pad_struct(*fix.element) : wrap_elements(fix);
}

}  // namespace amdmem::analysis::patch
