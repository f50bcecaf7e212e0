#include "analysis/fixes/patch/expressions.h"

#include "analysis/fixes/patch/syntax.h"

namespace amdmem::analysis::patch {
namespace {

// Of the top-level "(" before a token in its statement, the first that has a body after it.
size_t parameters_before(const SourceFile& file, size_t index) {
  size_t found = 0;
  for (size_t at = index; !file[at - 1].is_any({";", "{", "(", "["});) {
    at = file[at - 1].partner;
    if (file[at] == "{" && !file[at - 2].is_any({":", ","})) break;
    if (const size_t body = body_after(file, at); body >= index) found = at;
  }
  return found;
}

}  // namespace

bool is_callee(const SourceFile& file, size_t index) {
  if (file[index] == ">") return opening_angle(file, index) != 0;
  return file[index].is_word() &&
         !file[index].is_any({"return", "sizeof", "if", "while", "for", "switch", "else", "do",
                              "delete", "case", "catch"});
}

bool ends_operand(const SourceFile& file, size_t index) {
  const Token& token = file[index];
  // A ")" may end a cast or a condition.
  if (token == ")")
    return is_callee(file, token.partner - 1) || file[token.partner - 1] == "sizeof";
  if (token.is_word()) return is_callee(file, index) && !token.looks_like_macro();
  return token == "]" || token.kind == Token::Kind::kNumber;
}

size_t chain_start(const SourceFile& file, size_t index) {
  while (file[index - 1].is_any({".", "->", "::"})) {
    size_t at = --index;
    while (file[at - 1] == "]" || (file[at - 1] == ")" && file[index] != "::"))
      at = file[at - 1].partner;
    index = is_callee(file, at - 1) && file[at - 1].is_word() ? at - 1 : at;
  }
  return index;
}

size_t operand_end(const SourceFile& file, size_t first) {
  while (file[first].is_any({"*", "&", "-", "!", "sizeof"})) ++first;
  size_t end = file[first].partner + 1;
  if (file[first] == "(" && (file[end].is_word() || file[end] == "&") &&
      file[first - 1] != "sizeof")
    return operand_end(file, end);
  while (file[end].is_any({"(", "[", ".", "->", "::"}))
    end = file[end].partner + (file[end].partner == end ? 2 : 1);
  return end;
}

bool is_product(const SourceFile& file, size_t first) {
  for (size_t at = first; !file[at].is_any({",", ")", ";"}); at = file[at].partner + 1)
    if (file[at].kind == Token::Kind::kMark && !file[at].is_any({"*", "(", "[", ".", "->", "::"}))
      return false;
  return true;
}

bool is_capture(const SourceFile& file, size_t name) {
  const size_t open = file[name].parent;
  return file[open] == "[" && !ends_operand(file, open - 1) && file[open - 1] != ")" &&
         file[name - 1 - (file[name - 1] == "&")].is_any({"[", ","});
}

size_t argument(const SourceFile& file, size_t open, size_t position) {
  size_t at = open + 1;
  for (; position > 0 && at < file[open].partner; at = file[at].partner + 1) {
    if (file[at] == "<") at = std::max(at, closing_angle(file, at));
    position -= file[at] == ",";
  }
  return at;
}

size_t position_of(const SourceFile& file, size_t index) {
  size_t position = 0;
  while (argument(file, file[index].parent, position + 1) <= index && position < index) ++position;
  return position;
}

bool declares_parameters(const SourceFile& file, size_t open) {
  return file[open + 1].is_any({")", "void"}) ||
         (file[open + 1].is_word() && !file[open + 2].is_any({")", ",", "(", "."}));
}

size_t body_after(const SourceFile& file, size_t open) {
  if (file[open] != "(" ||
      !(is_callee(file, open - 1) || file[open - 1].is_any({"]", "=", ")", "==", "++", "<", "<<"})))
    return 0;
  size_t at = file[open].partner + 1;
  while (file[at].is_any({"const", "noexcept", "override", "final", "mutable", "&", "&&"})) ++at;
  if (file[at] == "->" && !file[at + 2].is_any({"=", ";"})) {
    while (file[at].is_word() || file[at].is_any({"->", "::", "*", "&", "<", ">"})) ++at;
  }
  // A constructor's initializers.
  for (const char* mark = ":"; file[at] == mark && file[at + 1].is_word(); mark = ",") {
    for (++at; file[at].is_word() || file[at].is_any({"::", "<", ">"});) ++at;
    if (!file[at].is_any({"(", "{"})) return 0;
    at = file[at].partner + 1;
  }
  // In a function, what looks like another is a macro that heads a statement.
  const bool is_statement = file[open - 1].looks_like_macro() && file[open].parent != 0 &&
                            class_key_of(file, file[open].parent) == 0;
  return file[at] == "{" && !is_statement && class_key_of(file, at) == 0 ? at : 0;
}

size_t function_around(const SourceFile& file, size_t index) {
  for (size_t open = file[index].parent; open != 0; open = file[open].parent) {
    if (file[open] != "{") continue;
    if (class_key_of(file, open) != 0) return 0;
    if (file[open - 1] == "]" && file[file[open - 1].partner - 1].is_any({"(", ",", "="}))
      return open - 1;
    if (const size_t head = parameters_before(file, open);
        head != 0 && body_after(file, head) == open)
      return head - 1;
  }
  return 0;
}

size_t block_around(const SourceFile& file, size_t index) {
  do {
    index = file[index].parent;
  } while (index != 0 && file[index] != "{");
  return index;
}

std::vector<size_t> classes_around(const SourceFile& file, size_t index) {
  std::vector<size_t> found;
  for (size_t at = index; at != 0; at = file[at].parent) {
    if (class_key_of(file, file[at].parent) != 0) found.push_back(file[at].parent);
    const size_t head = parameters_before(file, at);
    if (head == 0) continue;
    size_t colons = head - 2;
    while (colons > 0 && colons + 4 > head &&
           (file[colons].is_any({"~", "operator"}) || file[colons - 1] == "operator"))
      --colons;
    if (file[colons] == "::")
      found.push_back(file[colons - 1] == ">" ? opening_angle(file, colons - 1) - 1 : colons - 1);
  }
  return found;
}

size_t local_declaration(const SourceFile& file, size_t use) {
  size_t found = 0;
  for (const size_t name : file.occurrences(file[use].text)) {
    if (name > use) break;
    const size_t open = file[name].parent;
    const size_t block = file[open] == "(" ? body_after(file, open) : open;
    if (name != use && (block == 0 || file[block].partner < use || class_key_of(file, block) != 0))
      continue;
    size_t type = name - 1;
    while (file[type].is_any({"*", "&"})) --type;
    const size_t start = statement_start(file, name);
    const bool is_operand =
        type + 1 < name && (file[open] == "(" ? block == 0 && function_around(file, name) != 0
                                              : file.has(start, name, {"=", "return"}));
    if (is_callee(file, type) && !file[type].looks_like_macro() && !is_operand &&
        file[start] != "extern" && file[name + 1].is_any({"=", ";", ",", ")", "(", "{", "["}) &&
        !file[type].is_any({"throw", "co_return", "co_yield"}) &&
        (name == use || file[open] == "(" || function_around(file, name) != 0))
      found = name;
  }
  return found;
}

bool takes_one_element(const Token& function) {
  for (const char* prefix : {"__atomic_", "__sync_", "atomic_", "pthread_", "sem_", "mtx_", "cnd_",
                             "omp_", "__builtin_prefetch", "clock_gettime"})
    if (function.text.starts_with(prefix)) return true;
  return false;
}

}  // namespace amdmem::analysis::patch
