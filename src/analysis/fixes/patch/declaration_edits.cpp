// Makes a member or a variable start a line.

#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis::patch {

void Editor::edit(const SourceFile& file, size_t offset, size_t length, std::string text) {
  if (!merge_edits(
          edits_, {{std::filesystem::path(file.path()).lexically_relative(sources_.root()).string(),
                    {file.text(), {{offset, length, std::move(text)}}}}}))
    refuse(Refusal::Kind::kOverlaps, "", {file.path()});
}

// Any header may be both C's and C++'s, and only the attribute suits both, or an older standard.
std::string Editor::alignment(const SourceFile& file, const symbols::Declaration& declared) const {
  const int standard = declared.build->standard;
  const bool is_c = declared.language == symbols::Language::kC;
  const bool is_for_both = file.is_header() && (is_c || file.directive_with("__cplusplus") != 0 ||
                                                sources_.scope_of(declared).has_c);
  const bool has_keyword =
      standard >= 2011 || (standard == 0 && (!is_c || file.directive_with("stdatomic") != 0));
  if (is_for_both || !has_keyword)
    return fmt::format("__attribute__((aligned({}))) ", advice_.line_size);
  return fmt::format("{}({}) ", is_c ? "_Alignas" : "alignas", advice_.line_size);
}

bool Editor::is_aligned(const SourceFile& file, size_t first, size_t end) const {
  for (size_t at = first; at < end; ++at) {
    if (file[at].is_any({"alignas", "_Alignas", "aligned"}) &&
        parse_unsigned(file[at + 2].text).value_or(0) >= advice_.line_size)
      return true;
    if (file[at] == "{") at = file[at].partner;
  }
  return false;
}

// C wants its storage class first, and C++ its attributes.
size_t Editor::alignment_place(const SourceFile& file, const Statement& statement,
                               const symbols::Declaration& declared) const {
  size_t at = statement.first;
  while (!alignment(file, declared).starts_with("alignas") &&
         file[at].is_any({"static", "_Thread_local", "__thread"}))
    ++at;
  return at;
}

void Editor::start_lines(const SourceFile& file, const std::set<size_t>& names,
                         const symbols::Declaration& declared) {
  for (const size_t name : names) {
    const Statement statement = parse_statement(file, name);
    if (statement.declarators.size() > 1 &&
        file.has(statement.first, statement.specifiers_end(), {"{", "auto"})) {
      // Its specifiers cannot be repeated, but an attribute may follow one declarator.
      for (const Statement::Declarator& declarator : statement.declarators) {
        if (declarator.name == name)
          edit(file, file[declarator.initializer - 1].end(), 0,
               fmt::format(" __attribute__((aligned({})))", advice_.line_size));
      }
      continue;
    }
    const size_t place = alignment_place(file, statement, declared);
    const bool shares_line = file[statement.first - 1].line == file[statement.first].line;
    const std::string line_break = shares_line ? " " : file.break_like(statement.first);
    const std::string storage =
        place == statement.first ? "" : file.spelling(statement.first, place) + " ";
    const std::string type = file.spelling(place, statement.specifiers_end()) + " ";
    bool was_aligned = false;
    for (const Statement::Declarator& declarator : statement.declarators) {
      const bool starts_line = names.contains(declarator.name),
                 is_first = &declarator == &statement.declarators.front();
      const std::string aligned = starts_line ? alignment(file, declared) : "";
      if (starts_line && is_first) {
        edit(file, file[place].offset, 0, aligned);
      } else if (starts_line || was_aligned) {
        // Specifiers hold for every declarator, so the statement is split, in the same order.
        const Token& comma = file[(&declarator - 1)->end];
        const Token& next = file[(&declarator - 1)->end + 1];
        const std::string specifiers = storage + aligned + type;
        if (file.text()->find_first_not_of(" \t\r\n", comma.end()) == next.offset) {
          edit(file, comma.offset, next.offset - comma.offset,
               fmt::format(";{}{}", line_break, specifiers));
        } else {
          edit(file, comma.offset, 1, ";");  // a comment follows
          edit(file, next.offset, 0, specifiers);
        }
      }
      was_aligned = !aligned.empty();
    }
  }
}

symbols::Declaration Editor::local(const std::string& name,
                                   const symbols::SourceLine& place) const {
  if (place.file.empty()) refuse(Refusal::Kind::kNoDeclaration, name);
  return {.name = name,
          .source = place,
          .language = advice_.language,
          .build = std::make_shared<symbols::Build>(symbols::Build{advice_.standard})};
}

void Editor::operator()(const AlignVariables& fix) {
  std::map<const SourceFile*, std::pair<std::set<size_t>, symbols::Declaration>> names_in;
  symbols::Declaration declared;
  for (const AlignVariables::Variable& variable : fix.variables) {
    if (variable.stays) continue;
    declared = variable.declared ? *variable.declared : local(variable.name, variable.used_at);
    const SourceFile& file = sources_.file_of(declared);
    const size_t name = variable.declared
                            ? find_variable_name(file, declared)
                            : find_local_name(file, declared.name, declared.source.line);
    // To align a pointer is not to align what it points at.
    if (!variable.declared && file[name - 1] == "*")
      refuse(Refusal::Kind::kUnknownAllocation, variable.name, file.place(name));
    const Statement statement = parse_statement(file, name);
    // The linker may make a table of a section's variables.
    for (size_t at = statement.first; at < statement.end(); ++at) {
      if (file[at].is_any({"section", "__section__"}) && !file[at + 2].text.starts_with("\".data"))
        refuse(Refusal::Kind::kUnknownUse, variable.name, file.place(at));
    }
    if (is_aligned(file, statement.first, name)) continue;
    names_in[&file].first.insert(name);
    names_in[&file].second = declared;
  }
  // Had they all been aligned when the program was built, they would not have met.
  if (names_in.empty()) refuse(Refusal::Kind::kSourceChanged, declared.name, declared.source);
  for (const auto& [file, names] : names_in) start_lines(*file, names.first, names.second);
}

}  // namespace amdmem::analysis::patch
