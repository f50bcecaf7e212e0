#pragma once

#include <set>
#include <string_view>

#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {

// Text that a Names owns, so that comparing is cheap.
class Name {
 public:
  Name() = default;
  [[nodiscard]] std::string_view text() const {
    return text_ != nullptr ? std::string_view(*text_) : "";
  }
  [[nodiscard]] bool empty() const { return text_ == nullptr; }
  auto operator<=>(const Name&) const = default;

 private:
  friend class Names;
  explicit Name(const std::string* text) : text_(text) {}
  const std::string* text_ = nullptr;
};

class Names {
 public:
  Name keep(std::string text) {
    return text.empty() ? Name() : Name(&*texts_.insert(std::move(text)).first);
  }

 private:
  std::set<std::string> texts_;
};

// What is known of a register or a stack slot: it holds BASE + offset + k * stride, for some
// whole number k. The default says nothing.
struct Value {
  enum class Base : uint8_t {
    kZero,    // a plain number
    kObject,  // the start of an object of `type`
    kStatic,  // the file's load bias
    kFrame,   // a fixed point of the stack, named by `symbol`
  };
  static constexpr int32_t kNoOrigin = INT32_MIN;

  Base base = Base::kZero;
  bool in_array = false;     // the object is known to be one of a row
  bool is_variable = false;  // or known to be all of a variable
  // For a number: values with the same symbol have the same k. 0 is no symbol.
  uint32_t symbol = 0;
  uint64_t offset = 0, stride = 1;
  const TypeNode* type = nullptr;
  Name name;  // of the pointer to the object: "pool->slots", or "&stats"
  // The value is also `origin_offset` past the result of the call at step `origin`, or, if that is
  // negative, past what register ~origin held on entry.
  int32_t origin = kNoOrigin;
  uint64_t origin_offset = 0;

  static Value constant(uint64_t number) { return {.offset = number, .stride = 0}; }
  static Value in_file(uint64_t address) {
    return {.base = Base::kStatic, .offset = address, .stride = 0};
  }
  static Value pointer_to(const TypeNode* type, Name name = {});

  static Value variable(const TypeNode* type, std::string_view name, Names& names);  // its address

  [[nodiscard]] bool is_number() const { return base == Base::kZero; }
  [[nodiscard]] bool is_constant() const { return is_number() && stride == 0; }
  [[nodiscard]] bool is_slot() const { return base == Base::kFrame && stride == 0; }
  auto operator<=>(const Value&) const = default;
};

Value add(Value a, Value b);
Value subtract(const Value& a, const Value& b);
Value multiply(const Value& value, uint64_t factor);
// What holds whichever of the two it is.
Value common_value(const Value& a, const Value& b);

}  // namespace amdmem::symbols
