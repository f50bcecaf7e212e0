#include "analysis/fixes/patch/syntax.h"

#include <algorithm>

#include "analysis/fixes/patch/expressions.h"

namespace amdmem::analysis::patch {
namespace {

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool takes_parentheses(const Token& token) {
  return token.is_any({"alignas", "_Alignas", "__attribute__", "__declspec", "decltype", "typeof",
                       "__typeof__", "_Atomic"}) ||
         token.looks_like_macro();
}

bool ends_access_label(const SourceFile& file, size_t index) {
  return file[index] == ":" && file[index - 1].is_any({"public", "protected", "private"});
}

// A conditional part of a declaration, or a macro that stands before it, hides where it starts.
bool starts_plainly(const SourceFile& file, size_t first, size_t name) {
  size_t before = first - 1;
  while (file[before].is_directive()) --before;
  const bool is_macro_line = file[first].looks_like_macro() && file[first].line != file[name].line;
  return (file[before].is_any({";", "{", "}"}) || ends_access_label(file, before)) &&
         !is_macro_line &&
         !file[first].is_any({"template", "extern", "typedef", "using", "return"});
}

// From `first`, which is where the specifiers start if this is the first declarator.
Statement::Declarator parse_declarator(const SourceFile& file, size_t first, size_t end) {
  Statement::Declarator declarator;
  if (file[first] == ":") declarator.name = first;  // a bit field with no name
  size_t at = first;
  bool is_past_name = false;
  for (; at < end && file[at] != "," && file[at] != "="; at = file[at].partner + 1) {
    const Token& token = file[at];
    if (token == "{" && class_key_of(file, at) != 0) {
      declarator = {};
      is_past_name = false;
    } else if (token == "{" || (token == "(" && !takes_parentheses(file[at - 1]))) {
      break;
    } else if (token == ":" || (token == "[" && file[at + 1] != "[")) {
      is_past_name = true;
    } else if (token == "<" && !is_past_name) {
      at = std::max(at, closing_angle(file, at));
    } else if (token.is_any({"*", "&"}) && !is_past_name && declarator.first == 0) {
      declarator.first = at;
    } else if (token.is_word() && !is_past_name &&
               !(file[at + 1] == "(" && takes_parentheses(token)) &&
               !(token.looks_like_macro() && at > first + 1 && declarator.name == at - 1 &&
                 !file[at + 1].is_word() &&
                 !file[at - 1].is_any({"int", "long", "char", "short", "double"}))) {
      declarator.name = at;
    }
  }
  declarator.initializer = at;
  for (; at < end && file[at] != ","; at = file[at].partner + 1) {
    if (file[at] == "<") at = std::max(at, closing_angle(file, at));
  }
  declarator.end = std::min(at, end);
  if (declarator.first == 0) declarator.first = declarator.name;
  return declarator;
}

// Whether a `#pragma pack` holds at the token.
bool is_under_pack_pragma(const SourceFile& file, size_t index) {
  std::vector<bool> states{false};
  for (const size_t directive : file.directives()) {
    const std::string_view text = file[directive].text;
    const size_t pack = text.find("pack");
    if (directive > index || pack == text.npos || text.find("pragma") > pack) continue;
    if (has_part(text, "push")) states.push_back(states.back());
    if (has_part(text, "pop")) {
      if (states.size() > 1) states.pop_back();
    } else if (text.find_first_of("123456789", pack) != text.npos) {
      states.back() = true;
    } else if (!has_part(text, "push")) {
      states.back() = false;
    }
  }
  return states.back();
}

// However it was asked for, packing shows in a number that is not on its own boundary.
bool has_misaligned_number(const symbols::TypeLayout& type) {
  return std::ranges::any_of(type.members, [](const auto& member) {
    const bool is_number = member.is_simple && !member.is_bit_field &&
                           (member.size == 2 || member.size == 4 || member.size == 8) &&
                           !has_part(member.type, "[") && !has_part(member.type, "omplex");
    return is_number && member.offset % member.size != 0;
  });
}

bool line_has_macro(const SourceFile& file, uint32_t line) {
  for (size_t at = 1; at < file.size() && file[at].line <= line; ++at)
    if (file[at].line == line && file[at].is_word() &&
        (file[at].looks_like_macro() || file[at + 1] == "("))
      return true;
  return false;
}

// Where a member of that name is declared on that line, directly in the body `open` if not 0.
size_t find_member_name(const SourceFile& file, const symbols::TypeLayout::Member& member,
                        size_t open) {
  size_t found = 0;
  for (const size_t at : file.occurrences(member.name)) {
    if (file[at].line != member.line || file[at - 1].is_any({".", "->", "::", "=", "struct"}))
      continue;
    if (open != 0 ? file[at].parent != open : class_key_of(file, file[at].parent) == 0) continue;
    if (found != 0 && file[found].parent != file[at].parent)
      refuse(Refusal::Kind::kUnreadDeclaration, member.name, file.place(at));
    if (found == 0) found = at;
  }
  return found;
}

}  // namespace

size_t class_key_of(const SourceFile& file, size_t open) {
  if (file[open] != "{") return 0;
  for (size_t at = open - 1; !file[at].is_any({";", "{", "}", "(", "="});
       at = file[at].partner - 1) {
    if (file[at].is_any({"struct", "class", "union"})) return at;
    if (file[at] == ")" && !takes_parentheses(file[file[at].partner - 1])) break;
  }
  return 0;
}

size_t statement_start(const SourceFile& file, size_t index) {
  for (;; index = file[index - 1].partner) {
    const Token& before = file[index - 1];
    if (before.is_any({";", "{", "(", "["}) || before.is_directive() ||
        ends_access_label(file, index - 1))
      return index;
    if (before == "}" && file[index] != "," && class_key_of(file, before.partner) == 0)
      return index;
  }
}

size_t statement_end(const SourceFile& file, size_t index) {
  for (index = std::max(index, file[index].partner) + 1; !file[index].is_any({";", ")", "]", "}"});)
    index = file[index].partner + 1;
  return index;
}

size_t opening_angle(const SourceFile& file, size_t index) {
  int depth = 0;
  for (size_t at = index - 1; !file[at].is_any({";", "{", "}", "(", "[", "="});
       at = file[at].partner - 1) {
    depth += file[at] == ">";
    if (file[at] == "<" && depth-- == 0) return closing_angle(file, at) > index ? at : 0;
  }
  return 0;
}

size_t closing_angle(const SourceFile& file, size_t open) {
  int depth = 0;
  for (size_t at = open; !file[at].is_any({";", "{", "}", ")", "]", "="});
       at = file[at].partner + 1) {
    depth += file[at] == "<";
    if (file[at] == ">" && --depth == 0) return at;
  }
  return 0;
}

size_t class_name(const SourceFile& file, size_t open) {
  size_t name = 0;
  for (size_t at = class_key_of(file, open) + 1; at < open && !file[at].is_any({":", "<", "final"});
       at = file[at].partner + 1)
    if (file[at].is_word() && file[at + 1] != "(") name = at;
  return name;
}

bool is_packed(const SourceFile& file, size_t open) {
  const size_t close = file[open].partner;
  for (size_t at = statement_start(file, open), end = statement_end(file, close); at < end; ++at) {
    const std::string_view text = file[at].text;
    if ((file[at].is_any({"packed", "__packed", "__packed__"}) && file[at].parent != open) ||
        text == "__packed" ||
        (file[at].looks_like_macro() && has_part(text, "PACK") && !has_part(text, "PACKET")))
      return true;
  }
  return is_under_pack_pragma(file, close);
}

bool is_zero_initializer(const SourceFile& file, size_t index) {
  if (file[index] == "=") ++index;
  if (file[index] != "{") return file[index].is_any({",", ";"});
  for (size_t at = index; at < file[index].partner; ++at)
    if (!file[at].is_any({"{", "}", ",", "0", "0.0", "0L", "NULL", "nullptr"})) return false;
  return true;
}

size_t find_variable_name(const SourceFile& file, const symbols::Declaration& declared) {
  for (const size_t at : file.occurrences(declared.name)) {
    if (file[at].line == declared.source.line &&
        !file[at - 1].is_any({"struct", "class", ".", "->", "(", "="}) &&
        !file[file[at].parent].is_any({"(", "["}) &&
        (file[at + 1].is_any({";", ",", "=", "[", "{", "(", "__attribute__", "alignas"}) ||
         file[at + 1].looks_like_macro()))
      return at;
  }
  refuse(Refusal::Kind::kSourceChanged, declared.name, declared.source);
}

size_t find_local_name(const SourceFile& file, std::string_view name, uint32_t line) {
  size_t found = 0;
  for (const size_t at : file.occurrences(name))
    if (file[at].line <= line) found = local_declaration(file, at);
  if (found == 0 || file[file[found].parent] != "{") refuse(Refusal::Kind::kNoDeclaration, name);
  return found;
}

Statement parse_statement(const SourceFile& file, size_t name) {
  Statement statement{statement_start(file, name)};
  const size_t end = statement_end(file, name);
  bool is_plain =
      starts_plainly(file, statement.first, name) && file[end] == ";" && end < file.size();
  for (size_t at = statement.first; at < end; at = file[at].partner + 1)
    is_plain = is_plain && !file[at].is_directive();
  bool is_declared = false;
  for (size_t at = statement.first; is_plain && at < end; at = statement.end() + 1) {
    statement.declarators.push_back(parse_declarator(file, at, end));
    is_plain = statement.declarators.back().name != 0;
    is_declared = is_declared || statement.declarators.back().name == name;
  }
  if (!is_plain || !is_declared || statement.specifiers_end() == statement.first)
    refuse(Refusal::Kind::kUnreadDeclaration, file[name].text, file.place(name));
  return statement;
}

StructSyntax find_struct(const SourceFile& file, const symbols::TypeLayout& type) {
  StructSyntax syntax{&file};
  size_t previous = 0;
  for (const symbols::TypeLayout::Member& member : type.members) {
    const bool is_here = member.line != 0 && !member.name.empty() && member.name != "_vptr";
    const size_t name = is_here ? find_member_name(file, member, syntax.open) : 0;
    if ((is_here && name == 0 && !line_has_macro(file, member.line)) ||
        (name != 0 && name < previous))
      refuse(Refusal::Kind::kSourceChanged, member.name, {file.path(), member.line});
    if (name != 0) syntax.open = file[name].parent;
    previous = std::max(previous, name);
    syntax.names.push_back(name);
  }
  syntax.key = class_key_of(file, syntax.open);
  const std::string_view tag =
      std::string_view(type.declared.name).substr(0, type.declared.name.find('<'));
  if (syntax.key == 0 || (!tag.empty() && !file.has(syntax.key, syntax.open, {tag})))
    refuse(Refusal::Kind::kSourceChanged, type.name, type.declared.source);
  if (has_misaligned_number(type))
    refuse(Refusal::Kind::kPacked, type.name, file.place(syntax.key));
  return syntax;
}

}  // namespace amdmem::analysis::patch
