// Pads the elements of an array whose element type is not the user's to change: `long sums[4]`
// becomes `struct { alignas(64) long value; } sums[4]`, and each `sums[i]` gains `.value`.

#include <fmt/format.h>

#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis::patch {
namespace {

// These use the one element whose address they get, and not its neighbours.
bool takes_one_element(const Token& function) {
  for (const char* prefix : {"__atomic_", "__sync_", "atomic_", "pthread_mutex_", "pthread_spin_",
                             "pthread_rwlock_", "pthread_cond_", "sem_", "mtx_", "omp_"})
    if (function.text.starts_with(prefix)) return true;
  return false;
}

bool may_precede_a_use(const Token& token) {
  return !token.is_word() ||
         token.is_any({"return", "else", "do", "sizeof", "co_return", "co_yield"}) ||
         token.looks_like_macro();
}

// Whether this mention surely reads or writes one element, through all `dimensions`.
bool is_element_use(const SourceFile& file, size_t name, size_t dimensions, bool is_member) {
  size_t end = name + 1, start = name;
  for (size_t dimension = 0; dimension < dimensions; ++dimension, end = file[end].partner + 1)
    if (file[end] != "[") return false;
  while (file[start - 1].is_any({".", "->"}))
    start = file[start - 2] == "]" ? file[start - 2].partner - 1 : start - 2;
  if (start != name && !is_member) return false;
  if (file[start - 1].is_any({"*", ">"}) && file[start - 2].is_word() &&
      file[statement_start(file, start) + 1] != "=" &&
      !file.has(statement_start(file, start), start, {"=", "return"}) &&
      file[file[start].parent] != "(")
    return false;
  if (!may_precede_a_use(file[start - 1])) return false;
  size_t before = start - 1;
  while (file[before] == "(") --before;
  if (file[before] != "&" || file[end].is_any({".", "->"})) return true;
  return file[before - 1].is_any({"(", ","})
             ? takes_one_element(file[call_around(file, before)])
             : file[before - 1] == "]" || file[before - 1].kind == Token::Kind::kNumber ||
                   (file[before - 1].is_word() && file[before - 1] != "return");
}

// The first that could hide a use. OpenMP's `shared` takes the array whatever its elements are.
size_t directive_that_uses(const SourceFile& file, std::string_view name) {
  for (const size_t index : file.directives()) {
    const std::string_view text = file[index].text;
    if (text.find("include") < text.find(name)) continue;
    for (size_t at = 0; (at = find_word(text, name, at + 1)) != text.npos;)
      if (!text.substr(0, text.rfind('(', at)).ends_with(" shared")) return index;
  }
  return 0;
}

}  // namespace

void Editor::wrap_elements(const PadElement& fix) {
  const bool is_local = !fix.variable && !fix.owner;
  if (is_local && (fix.array.empty() || fix.used_at.file.empty()))
    refuse(fix.array.empty() ? Refusal::Kind::kNoDeclaration : Refusal::Kind::kNotJustIndexed,
           fix.array);
  const symbols::Declaration declared = is_local       ? local(fix.array, fix.used_at)
                                        : fix.variable ? *fix.variable
                                                       : fix.owner->declared;
  const SourceFile& file = sources_.file_of(declared);
  size_t name = 0;
  if (is_local) {
    name = find_local_name(file, fix.array, fix.used_at.line);
  } else if (fix.variable) {
    name = find_variable_name(file, declared);
  } else {
    const Struct owner = examine(
        *fix.owner, fix.count == 0 ? 0
                                   : fix.owner->size +
                                         (fix.count + 1) * (fix.element->size + advice_.line_size));
    name = owner.syntax.names[fix.member];
    // An initializer of the whole struct would fill the wrappers in its old way.
    if (name == 0 || owner.method != Method::kAlign || !owner.uses.may_reorder || fix.count == 0)
      refuse(Refusal::Kind::kNotJustIndexed, fix.array, declared.source);
    align_allocations(owner, *fix.owner);
  }
  const Statement statement = parse_statement(file, name);
  const Statement::Declarator& declarator = statement.declarators.front();
  const SourceTree::Scope scope = sources_.scope_of(declared);
  if (statement.declarators.size() > 1 || file[name + 1] != "[" || file[name + 2] == "]" ||
      !is_zero_initializer(file, declarator.initializer) ||
      file.has(statement.first, name, {"{", "constexpr"}) || file[name - 1] == "::" ||
      !scope.is_complete)
    refuse(Refusal::Kind::kNotJustIndexed, fix.array, file.place(name));
  size_t dimensions = 0, end = name + 1;
  for (; file[end] == "["; end = file[end].partner + 1) ++dimensions;

  for (const SourceFile* user : scope.files) {
    if (const size_t directive = directive_that_uses(*user, file[name].text))
      refuse(Refusal::Kind::kNotJustIndexed, fix.array, user->place(directive));
    for (const size_t use : user->occurrences(file[name].text)) {
      const size_t block = file[name].parent;
      const bool is_out_of_sight =
          !fix.owner && block != 0 &&
          !file.has(statement_start(file, block), block, {"namespace", "extern"}) &&
          (user != &file || use < name || use > file[block].partner);
      if ((user == &file && use == name) || is_out_of_sight) continue;
      if (!is_element_use(*user, use, dimensions, bool(fix.owner)))
        refuse(Refusal::Kind::kNotJustIndexed, fix.array, user->place(use));
      edit(*user, (*user)[(*user)[use + 1].partner].end(), 0, ".value");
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
