#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "amdmem/base/output.h"

// All of these give ASCII only, with U+FFFD in place of invalid UTF-8.
namespace amdmem::render {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text);  // null if empty
Json rounded(double value);             // to three places

// Indented, and ended by a newline.
void print_json(const Json& value, Output& out);
// On one line.
std::string json_text(const Json& value);
// With its quotes, for output too large to build as one value.
std::string json_string(std::string_view text);

}  // namespace amdmem::render
