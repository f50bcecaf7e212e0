#include "symbols/inference/bindings.h"

#include "amdmem/x86/flow.h"
#include "symbols/inference/pointer_targets.h"

namespace amdmem::symbols {
namespace {

constexpr size_t kMaxBindings = 1 << 17, kMaxEntries = 1 << 20;

class BindingReader {
 public:
  BindingReader(Die function, DebugInfo& debug, TypeTable& types, Names& names)
      : debug_(debug), types_(types), names_(names) {
    const std::vector<Location> frame = function.locations(DW_AT_frame_base);
    if (frame.size() == 1 && frame[0].operations.size() == 1) {
      const uint8_t atom = frame[0].operations[0].atom;
      frame_base_ =
          atom == DW_OP_call_frame_cfa ? Binding::kCallFrame : register_of(atom, DW_OP_reg0);
    }
    read_scope(function, {}, 0);
  }

  std::vector<Binding> take() { return std::move(bindings_); }

 private:
  static std::optional<uint8_t> register_of(uint8_t atom, uint8_t first) {
    if (atom < first || atom >= first + x86::flow::kRegisterCount) return std::nullopt;
    return atom - first;
  }

  void read_scope(Die scope, const std::vector<AddressRange>& outer_code, int depth) {
    const bool has_code = scope.has_own(DW_AT_low_pc) || scope.has_own(DW_AT_ranges);
    const std::vector<AddressRange> code = has_code ? scope.code() : outer_code;
    for (Die die = scope.first_child(); die && depth < kMaxDieDepth; die = die.next_sibling()) {
      if (++entries_ > kMaxEntries) return;
      const int tag = die.tag();
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) read_variable(die, code);
      if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
          tag == DW_TAG_GNU_formal_parameter_pack)
        read_scope(die, code, depth + 1);
    }
  }

  void read_variable(Die variable, const std::vector<AddressRange>& scope_code) {
    if (!variable.has_own(DW_AT_location)) return;
    const TypeNode* type = types_.read(debug_, variable.type());
    // A number that moves about says nothing of addresses, and its list is slow to read.
    if (type == nullptr || (type->kind == TypeNode::Kind::kScalar && !variable.has_one_location()))
      return;
    const Value whole = Value::variable(type, variable.name(), names_);
    for (const Location& location : variable.locations(DW_AT_location)) {
      Binding binding{.piece = whole};
      for (std::span<Dwarf_Op> rest = location.operations; !rest.empty();) {
        const auto end = std::find_if(rest.begin(), rest.end(), [](const Dwarf_Op& operation) {
          return operation.atom == DW_OP_piece || operation.atom == DW_OP_bit_piece;
        });
        if (end != rest.end() && end->atom == DW_OP_bit_piece) break;
        binding.size = end != rest.end() ? end->number : type->size;
        if (read_piece({rest.begin(), end}, binding))
          add(binding, location.code ? std::span(&*location.code, 1) : std::span(scope_code));
        binding.piece.offset += binding.size;
        rest = {end == rest.end() ? end : end + 1, rest.end()};
      }
    }
  }

  // Only a register plus a constant is of use.
  bool read_piece(std::span<const Dwarf_Op> operations, Binding& binding) const {
    if (operations.empty()) return false;
    const Dwarf_Op& first = operations.front();
    if (const auto plain = register_of(first.atom, DW_OP_reg0)) {
      binding.base = *plain;
      binding.addend = 0;
      binding.in_memory = false;
      return operations.size() == 1 || operations[1].atom == DW_OP_GNU_uninit;
    }
    const auto base = first.atom == DW_OP_call_frame_cfa ? Binding::kCallFrame
                      : first.atom == DW_OP_fbreg        ? frame_base_
                                                         : register_of(first.atom, DW_OP_breg0);
    if (!base) return false;
    binding.base = *base;
    binding.addend = first.atom == DW_OP_call_frame_cfa ? 0 : first.number;
    binding.in_memory = true;
    for (const Dwarf_Op& operation : operations.subspan(1)) {
      if (operation.atom == DW_OP_plus_uconst) {
        binding.addend += operation.number;
      } else if (operation.atom == DW_OP_stack_value) {
        binding.in_memory = false;
      } else {
        return false;
      }
    }
    return true;
  }

  void add(Binding binding, std::span<const AddressRange> code) {
    if (!binding.in_memory && binding.piece != last_piece_) {
      last_piece_ = binding.piece;
      last_pointer_ = load_pointer(binding.piece, names_);
    }
    const Value& pointer = binding.in_memory ? binding.piece : last_pointer_;
    if (pointer.base != Value::Base::kObject) return;
    binding.base_value = symbols::add(pointer, Value::constant(-binding.addend));
    for (const AddressRange range : code) {
      binding.code = range;
      if (bindings_.size() < kMaxBindings) bindings_.push_back(binding);
    }
  }

  DebugInfo& debug_;
  TypeTable& types_;
  Names& names_;
  Value last_piece_, last_pointer_;  // a list mostly has one piece in many places
  std::optional<uint8_t> frame_base_;
  size_t entries_ = 0;
  std::vector<Binding> bindings_;
};

}  // namespace

std::vector<Binding> read_bindings(Die function, DebugInfo& debug, TypeTable& types, Names& names) {
  return BindingReader(function, debug, types, names).take();
}

}  // namespace amdmem::symbols
