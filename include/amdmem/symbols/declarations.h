#pragma once

#include <memory>
#include <string>
#include <vector>

#include "amdmem/symbols/data_layout.h"
#include "amdmem/symbols/language.h"

// Where and how the source declares data, as plain values: what an edit of it must know.
namespace amdmem::symbols {

// How a unit of C or C++ was compiled.
struct Build {
  int standard = 0;                // the language's year, 2017; 0 if the compiler does not say
  std::vector<std::string> files;  // the user's files that the unit mentions
  // The main file of each unit of the binary.
  std::shared_ptr<const std::vector<std::string>> units;
};

struct Declaration {
  std::string name;  // unqualified
  SourceLine source;
  Language language = Language::kUnknown;
  bool is_library = false;             // and so not the user's to edit
  bool is_external = false;            // of a variable: other units can name it
  std::shared_ptr<const Build> build;  // only for the user's C and C++
};

// A type, one level deep.
struct TypeLayout {
  enum class Kind { kLeaf, kArray, kStruct, kUnion };
  struct Member {
    std::string name, type;  // a base class and an anonymous struct have no name
    uint64_t offset = 0, size = 0;
    uint32_t line = 0;  // in the type's file; 0 if it is declared elsewhere, or by the compiler
    bool is_bit_field = false;
    bool is_simple = false;  // a number, a pointer or an atomic: making it runs no user's code

    // A flexible array has all the bytes from its offset on.
    [[nodiscard]] bool is_flexible() const { return offset + size == UINT64_MAX; }
    [[nodiscard]] uint64_t declared_size() const { return is_flexible() ? 0 : size; }
  };

  Kind kind = Kind::kLeaf;
  std::string name;
  uint64_t size = 0, alignment = 1;
  Declaration declared;
  std::vector<Member> members;                // by offset
  std::shared_ptr<const TypeLayout> element;  // of an array
  uint64_t count = 0;                         // 0 if unknown

  [[nodiscard]] bool is_users_struct() const {
    return kind == Kind::kStruct && !declared.is_library;
  }
};

// The way from an object down to one of its fields.
struct Route {
  struct Step {
    std::shared_ptr<const TypeLayout> container;
    uint64_t index = 0;  // of the member, or of the element
  };

  std::shared_ptr<const TypeLayout> root, leaf;
  std::vector<Step> steps;
};

}  // namespace amdmem::symbols
