#include "amdmem/render/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace amdmem::render {
namespace {

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json rounded(double value) { return std::round(value * 1000) / 1000; }

void print_json(const Json& value, Output& out) { out.write(dump(value, 2) + "\n"); }

std::string json_text(const Json& value) { return dump(value, -1); }

std::string json_string(std::string_view text) { return json_text(Json(text)); }

}  // namespace amdmem::render
