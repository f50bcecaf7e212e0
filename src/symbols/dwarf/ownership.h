#pragma once

#include <string_view>

#include "symbols/dwarf/die.h"

#include "amdmem/symbols/language.h"

// Whose code and types are whose, and in what language.
namespace amdmem::symbols {

Language language_of(Die die);

// A system header, a language's own library, or a package manager's cache.
bool is_library_file(std::string_view path);
// Those, and other people's code that is kept in the user's tree.
bool is_foreign_file(std::string_view path);
// Whether a qualified name is the C++ library's.
bool is_library_name(std::string_view name);
// "sync/atomic.Int64", "runtime.lock2".
bool is_go_library_name(std::string_view name);
bool is_rust_library_name(std::string_view name);

}  // namespace amdmem::symbols
