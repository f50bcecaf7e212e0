#include "symbols/inference/entry_arguments.h"

#include <elf.h>

namespace amdmem::symbols {
namespace {

using Kind = TypeNode::Kind;

// Only a local function's own unit can name it, and a unit's code lies together.
constexpr uint64_t kNeighbourhood = 1 << 19;

// Whether nearby code has `lea function(%rip), %reg`.
bool is_address_taken(const ElfFile& file, uint64_t function) {
  constexpr size_t kLength = 6;  // after the prefix
  const ElfSection* text = file.section(".text");
  if (text == nullptr) return false;
  const uint64_t start = std::max(text->address, function - std::min(function, kNeighbourhood));
  const std::string_view code = as_text(file.bytes_of({start, function + kNeighbourhood}));
  for (size_t at = 0; (at = code.find('\x8d', at)) != code.npos && at + kLength <= code.size();
       ++at) {
    const auto distance = load<int32_t>(bytes_of(code).data() + at + 2);
    if ((code[at + 1] & 0xc7) == 0x05 && start + at + kLength + distance == function) return true;
  }
  return false;
}

// A compiler may rearrange the parameters of a function if it sees every call.
bool keeps_convention(ObjectSymbols& object, Die function, uint64_t start) {
  const auto index = object.symbols().find(start);
  if (!index) return false;
  const SymbolTable::Entry& symbol = object.symbols().entries()[*index];
  if (symbol.start != start || symbol.name.find('.') != std::string_view::npos) return false;
  return symbol.binding != STB_LOCAL || function.number(DW_AT_virtuality).value_or(0) != 0 ||
         is_address_taken(*object.binary(), start);
}

bool is_floating(const TypeNode& type) { return type.encoding == DW_ATE_float; }

bool takes_one_register(const TypeNode& type) {
  return type.kind == Kind::kPointer ||
         (type.kind == Kind::kScalar && type.size <= sizeof(uint64_t) &&
          type.encoding != DW_ATE_complex_float);
}

}  // namespace

KnownState state_on_entry(ObjectSymbols& object, Die function, uint64_t start, Names& names) {
  KnownState state;
  for (const uint8_t name : kArgumentRegisters) state.registers[name].origin = ~int32_t{name};
  state.registers[x86::flow::kRsp] = {
      .base = Value::Base::kFrame, .offset = -sizeof(uint64_t), .stride = 0};
  if (!function || language_of(function) == Language::kGo)
    return state;  // Go has its own convention

  const auto type_of = [&](Die die) {
    return object.types().read(*object.debug_info(), die.type());
  };
  // A struct may be returned through a hidden first parameter.
  if (const TypeNode* returned = type_of(function);
      returned != nullptr && !takes_one_register(*returned))
    return state;
  // An instance of an inline function need not list every parameter, nor in order.
  const Die listing =
      function.has_own(DW_AT_abstract_origin) ? function.follow(DW_AT_abstract_origin) : function;
  std::optional<bool> trusted;
  size_t position = 0;
  for (Die die = listing.first_child(); die && position < kArgumentRegisters.size();
       die = die.next_sibling()) {
    if (die.tag() == DW_TAG_GNU_formal_parameter_pack) break;
    if (die.tag() != DW_TAG_formal_parameter) continue;
    const TypeNode* type = type_of(die);
    if (type != nullptr && is_floating(*type)) continue;
    if (type == nullptr || !takes_one_register(*type)) break;
    Value& argument = state.registers[kArgumentRegisters[position++]];
    if (type->target() == nullptr || die.has_own(DW_AT_location)) continue;
    if (!trusted) trusted = keeps_convention(object, function, start);
    if (*trusted)
      argument = reconcile(
          argument, Value::pointer_to(
                        type->target(),
                        names.keep(std::string(type->is_reference ? "&" : "").append(die.name()))));
  }
  return state;
}

}  // namespace amdmem::symbols
