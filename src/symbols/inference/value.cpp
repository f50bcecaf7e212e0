#include "symbols/inference/value.h"

#include <numeric>

namespace amdmem::symbols {
namespace {

uint64_t magnitude(uint64_t value) { return std::min(value, -value); }

bool share_symbol(const Value& a, const Value& b) {
  return a.is_number() && b.is_number() && a.symbol != 0 && a.symbol == b.symbol;
}

}  // namespace

Value Value::pointer_to(const TypeNode* type, Name name) {
  if (type == nullptr) return {};
  return {.base = Base::kObject, .stride = 0, .type = type, .name = name};
}

Value Value::variable(const TypeNode* type, std::string_view name, Names& names) {
  Value address = pointer_to(type, names.keep(std::string("&").append(name)));
  address.is_variable = true;
  return address;
}

Value add(Value a, Value b) {
  if (!b.is_number() || a.is_constant()) std::swap(a, b);
  if (!b.is_number()) return {};
  a.offset += b.offset;
  a.origin_offset += a.origin != Value::kNoOrigin ? b.offset : 0;
  if (b.stride == 0) return a;
  // Compilers multiply by adding: 3i is 2i + i.
  const bool same_k = share_symbol(a, b);
  a.stride = same_k ? a.stride + b.stride : std::gcd(a.stride, b.stride);
  if (a.is_number() && !same_k) a.symbol = 0;
  a.origin = Value::kNoOrigin;
  a.origin_offset = 0;
  return a;
}

Value subtract(const Value& a, const Value& b) {
  if (!b.is_number()) return {};
  if (share_symbol(a, b) && a.stride > b.stride)
    return {.symbol = a.symbol, .offset = a.offset - b.offset, .stride = a.stride - b.stride};
  return add(a, {.offset = -b.offset, .stride = b.stride});
}

Value multiply(const Value& value, uint64_t factor) {
  if (factor == 1) return value;
  const Value number = value.is_number() ? value : Value();
  return {.symbol = factor == magnitude(factor) ? number.symbol : 0,
          .offset = number.offset * factor,
          .stride = number.stride * magnitude(factor)};
}

Value common_value(const Value& a, const Value& b) {
  // A null pointer is never followed.
  const auto is_null = [](const Value& value) { return value.is_constant() && value.offset == 0; };
  if (is_null(a) && b.base == Value::Base::kObject) return b;
  if (is_null(b) && a.base == Value::Base::kObject) return a;
  const bool same_base = a.base == b.base &&
                         (a.base != Value::Base::kFrame || a.symbol == b.symbol) &&
                         (a.type == b.type || a.type->same_as(*b.type));
  Value joined;
  if (same_base) {
    joined = a;
    joined.stride = std::gcd(std::gcd(a.stride, b.stride), magnitude(a.offset - b.offset));
    joined.in_array &= b.in_array;
    joined.is_variable |= b.is_variable;
    if (a.name != b.name) joined.name = {};
    if (a.is_number() && a != b) joined.symbol = 0;
  }
  const bool same_origin = a.origin == b.origin && a.origin_offset == b.origin_offset;
  joined.origin = same_origin ? a.origin : Value::kNoOrigin;
  joined.origin_offset = same_origin ? a.origin_offset : 0;
  return joined;
}

}  // namespace amdmem::symbols
