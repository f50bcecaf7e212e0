#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "amdmem/symbols/data_layout.h"

// Whose data a finding is about. A user can lay out only the program's own.
namespace amdmem::analysis {

enum class Owner { kProgram, kLibrary, kRuntime, kCompiler };
std::string_view owner_name(Owner owner);  // "library"

// Some data of a particular library or runtime.
struct KnownData {
  Owner owner = Owner::kLibrary;
  // Lists with spaces between. A name that ends in `*` stands for all that begin so.
  std::string_view code;          // the functions, or the files, that work on it
  std::string_view data;          // its variables and types
  std::string_view entry_points;  // what a program calls to get there
  std::string_view what, cure;    // a noun phrase, and sentences
};

struct UserCall {
  std::string function, callee;
  symbols::SourceLine source;

  bool operator==(const UserCall& other) const {
    return function == other.function && source.line == other.source.line;
  }
};

// Data that is not the program's, and the program's calls that lead to it.
struct ForeignData {
  const KnownData* known = nullptr;
  std::string library;  // the file that has it; may be empty
  std::vector<UserCall> calls;
  bool calls_were_sampled = false;  // else they are all that the code has
};

}  // namespace amdmem::analysis
