#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "amdmem/analysis/call_tree.h"

namespace amdmem::render::html {

// Every text that is not a literal of ours goes through one of these. They make it printable, cut
// it if it is very long, and leave it safe between tags or in a quoted attribute.
inline constexpr size_t kLongestName = 240;
std::string escaped(std::string_view text, size_t max_width = kLongestName);
std::string prose(std::string_view text);  // `names` become code

// Printable and cut, but not yet markup.
std::string shortened(std::string_view text, size_t max_width = kLongestName);

std::string grouped(uint64_t number);  // "1,234,567"
std::string note(std::string_view markup);

// A note that explains the terms of the trade in `text`; empty if it has none.
std::string glossary_for(std::string_view text);

// Folded away under `title`; empty for an empty tree. `total` is the weight that is 100%, or 0.
std::string callers(std::string_view title, const analysis::CallTree& tree, uint64_t total);

}  // namespace amdmem::render::html
