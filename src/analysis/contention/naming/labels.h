#pragma once

#include "amdmem/analysis/cache_line.h"
#include "amdmem/analysis/type_names.h"

// What a finding calls things.
namespace amdmem::analysis {

// Appends a name that is neither empty nor there already.
void add_distinct(std::vector<std::string>& names, const std::string& name);

// Whether the type is a mutex or the like, whose words work as one.
bool is_lock(std::string_view type);

// "slots[3].hits" gives "slots.hits".
std::string without_indices(std::string_view path);

// "counts[3]" gives "counts".
std::string array_name(const std::string& element);

// That of its type, else that of its code.
symbols::Language language_of_data(const LineOffset& offset);

// As it is declared, which is where the fix goes: "Stats::hits" rather than "pool.stats[3].hits",
// and never the inside of a library's type.
std::string declared_name(const LineOffset& offset);

// Sets `works_on_locks` of each site.
void mark_lock_code(CacheLine& line);
bool is_lock_word(const LineOffset& offset);

// "stats.hits" in a variable, else "Stats::hits".
std::string field_label(const DataObject& object, const symbols::Field& field,
                        symbols::Language language);
// Sets `field` and `label`, from the offset's fields.
void set_labels(LineOffset& offset, const DataObject& object);

// Sets the line's `object`, `type` and `allocated_at`, once its contended offsets are known.
void summarize_objects(CacheLine& line);

// A label lists this many names, and counts the rest.
inline constexpr size_t kNamesListed = 4;

}  // namespace amdmem::analysis
