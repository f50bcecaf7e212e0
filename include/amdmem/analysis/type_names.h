#pragma once

#include <string>

#include "amdmem/symbols/language.h"

namespace amdmem::analysis {

// A type's name for a sentence: template arguments go if they make it long.
std::string brief_type(const std::string& name);

// A function or type of Rust or Go, as a person would write it. Other languages' stay as they are.
std::string short_name(const std::string& name, symbols::Language language);

// "Stats::hits", "stats.hits" or "stats%hits", as the language has it.
std::string member_name(const std::string& type, const std::string& member,
                        symbols::Language language);

}  // namespace amdmem::analysis
