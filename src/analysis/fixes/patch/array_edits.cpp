// Pads the elements of an array whose element type is not the user's to change: `long sums[4]`
// becomes `struct { alignas(64) long value; } sums[4]`, and each `sums[i]` gains `.value`.

#include <fmt/format.h>

#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis::patch {
namespace {

bool may_precede_a_use(const Token& token) {
  return !token.is_word() ||
         token.is_any({"return", "else", "do", "sizeof", "co_return", "co_yield"}) ||
         token.looks_like_macro();
}

// Whether this mention surely reads or writes one element, through all `dimensions`.
bool is_element_use(const SourceFile& file, size_t name, size_t dimensions) {
  size_t end = name + 1;
  for (size_t dimension = 0; dimension < dimensions; ++dimension, end = file[end].partner + 1)
    if (file[end] != "[") return false;
  const size_t start = statement_start(file, name);
  const bool may_be_declared = file[name - 1].is_any({"*", ">"}) && file[name - 2].is_word() &&
                               !file.has(start, name, {"=", "return"}) &&
                               file[file[name].parent] != "(";
  // A macro, or a reference, could take its address.
  const size_t call = file[name].parent - 1;
  const bool may_be_kept = file[call].looks_like_macro() && file[name - 1].is_any({"(", ","});
  if (may_be_declared || may_be_kept || !may_precede_a_use(file[name - 1]) ||
      file[name - 1].is_any({".", "->"}) || (file[name - 1] == "=" && file[name - 3] == "&"))
    return false;
  size_t before = name - 1;
  while (file[before] == "(") --before;
  if (file[before] != "&" || file[end].is_any({".", "->"}) || ends_operand(file, before - 1))
    return true;
  return file[before - 1].is_any({"(", ","}) && takes_one_element(file[file[before].parent - 1]);
}

}  // namespace

void Editor::wrap_elements(const PadElement& fix) {
  const bool is_local = !fix.variable;
  if (fix.owner || fix.array.empty() || (is_local && fix.used_at.file.empty()))
    refuse(Refusal::Kind::kNotOwnElements, fix.element->name);
  const symbols::Declaration declared = is_local ? local(fix.array, fix.used_at) : *fix.variable;
  const SourceFile& file = sources_.file_of(declared);
  const size_t name = is_local ? find_local_name(file, fix.array, fix.used_at.line)
                               : find_variable_name(file, declared);
  if (file[name + 1] != "[") refuse(Refusal::Kind::kNotOwnElements, fix.element->name);
  const Statement statement = parse_statement(file, name);
  const Statement::Declarator& declarator = statement.declarators.front();
  if (statement.declarators.size() > 1 || file[name + 2] == "]" ||
      !is_zero_initializer(file, declarator.initializer) ||
      file.has(statement.first, name, {"{", "constexpr"}) || file[name - 1] == "::")
    refuse(Refusal::Kind::kNotJustIndexed, fix.array, file.place(name));
  size_t dimensions = 0, end = name + 1;
  for (; file[end] == "["; end = file[end].partner + 1) ++dimensions;

  const size_t block = function_around(file, name) != 0 ? file[name].parent : 0;
  SourceTree::Scope scope =
      block != 0 ? SourceTree::Scope{{file.path()}} : sources_.scope_of(declared);
  const bool is_private = block != 0 || (!declared.is_external && !file.is_header());
  for (const auto& [user, use] : sources_.mentions(scope, file[name].text)) {
    const bool is_out_of_sight =
        !user->is_macro() && is_private &&
        (user != &file ? !user->is_header()
                       : block != 0 && (use < name || use > file[block].partner));
    if ((user == &file && use == name) || is_out_of_sight) continue;
    if (user->is_macro() || !is_element_use(*user, use, dimensions))
      refuse(Refusal::Kind::kNotJustIndexed, fix.array, user->place(use));
    edit(sources_.file_at(user->place(use)), (*user)[(*user)[use + 1].partner].end(), 0, ".value");
  }
  // Of OpenMP's clauses, only `shared` takes an array whatever its elements are.
  for (const size_t index : file.directives()) {
    const std::string_view text = file[index].text;
    for (size_t at = 0; (at = find_word(text, file[name].text, at + 1)) != text.npos;) {
      if (text.find("pragma") < at && !text.substr(0, text.rfind('(', at)).ends_with(" shared"))
        refuse(Refusal::Kind::kNotJustIndexed, fix.array, file.place(index));
    }
  }

  size_t type = statement.first;
  while (file[type].is_any({"static", "inline", "mutable", "thread_local", "_Thread_local",
                            "alignas", "_Alignas", "__attribute__", "["})) {
    if (file[type + 1] == "(" && file[type] != "__attribute__" && !is_aligned(file, type, type + 1))
      break;
    type = file[type + (file[type + 1] == "(")].partner + 1;
  }
  if (file.has(type, name, {"static", "alignas", "_Alignas", "thread_local"}))
    refuse(Refusal::Kind::kUnreadDeclaration, fix.array, file.place(name));
  const size_t inner = file[name + 1].partner + 1;
  edit(file, file[type].offset, file[end - 1].end() - file[type].offset,
       fmt::format("struct {{ {}{} value{}; }} {}", alignment(file, declared),
                   file.spelling(type, name), file.spelling(inner, end),
                   file.spelling(name, inner)));
  if (declarator.initializer < declarator.end) {
    const size_t open = declarator.initializer + (file[declarator.initializer] == "=");
    const std::string zeros = declared.language == symbols::Language::kC ? "{0}" : "{}";
    if (file.spelling(open, declarator.end) != zeros)
      edit(file, file[open].offset, file[declarator.end - 1].end() - file[open].offset, zeros);
  }
}

}  // namespace amdmem::analysis::patch
