#pragma once

#include "amdmem/symbols/declarations.h"
#include "analysis/fixes/patch/source_file.h"

// The few shapes of C and C++ that an edit must recognise. Places are indices of tokens.
namespace amdmem::analysis::patch {

// "static long a = 1, *b;": specifiers, then declarators.
struct Statement {
  struct Declarator {
    size_t first = 0, name = 0;
    size_t initializer = 0;  // its "=", "{" or "(", else `end`
    size_t end = 0;          // the "," or ";" after it
  };

  size_t first = 0;
  std::vector<Declarator> declarators;

  [[nodiscard]] size_t specifiers_end() const { return declarators.front().first; }
  [[nodiscard]] size_t end() const { return declarators.back().end; }
};

// The definition of a struct or class.
struct StructSyntax {
  const SourceFile* file = nullptr;
  size_t key = 0, open = 0;   // "struct" and "{"
  std::vector<size_t> names;  // of the layout's members; 0 for one that is not spelled out there
};

// The "struct", "class" or "union" whose body starts at `open`; else 0.
size_t class_key_of(const SourceFile& file, size_t open);
// The first token of the statement, or of the parameter or argument list, that has this one.
size_t statement_start(const SourceFile& file, size_t index);
// The ";" that ends it, or the bracket that closes around it.
size_t statement_end(const SourceFile& file, size_t index);
// The "<" of the template arguments that a token is among, else 0; and the ">" for a "<", else 0.
size_t opening_angle(const SourceFile& file, size_t index);
size_t closing_angle(const SourceFile& file, size_t open);
// The name of the class whose body starts at `open`; 0 if it has none.
size_t class_name(const SourceFile& file, size_t open);
bool is_packed(const SourceFile& file, size_t open);
// Whether the initializer at `index` sets nothing but zeros: "= {0}", "{}", or none at all.
bool is_zero_initializer(const SourceFile& file, size_t index);

// These refuse where the source does not match the build, or is not plain enough.
size_t find_variable_name(const SourceFile& file, const symbols::Declaration& declared);
// The local variable that the name means on a line.
size_t find_local_name(const SourceFile& file, std::string_view name, uint32_t line);
Statement parse_statement(const SourceFile& file, size_t name);
StructSyntax find_struct(const SourceFile& file, const symbols::TypeLayout& type);

}  // namespace amdmem::analysis::patch
