#pragma once

#include "amdmem/analysis/sharing.h"

// What a finding calls things.
namespace amdmem::analysis {

// A type's name for a sentence: template arguments go if they make it long.
std::string brief_type(const std::string& name);

// Appends a name that is neither empty nor there already.
void add_distinct(std::vector<std::string>& names, const std::string& name);

// Whether the field is a mutex or the like, whose words work as one.
bool is_lock(const symbols::Field& field);

// "slots[3].hits" gives "slots.hits".
std::string without_indices(std::string_view path);

// "counts[3]" gives "counts".
std::string array_name(const std::string& element);

// As it is declared, which is where the fix goes: "Stats::hits" rather than "pool.stats[3].hits".
std::string declared_name(const LineOffset& offset);

bool is_lock_word(const LineOffset& offset);

// "stats.hits" in a variable, else "Stats::hits".
std::string field_label(const DataObject& object, const symbols::Field& field);
// Sets `field` and `label`, from the offset's fields.
void set_labels(LineOffset& offset, const DataObject& object);

inline std::string backquoted(const std::string& name) { return "`" + name + "`"; }

// A sentence lists this many names, and counts the rest.
inline constexpr size_t kNamesListed = 4;

}  // namespace amdmem::analysis
