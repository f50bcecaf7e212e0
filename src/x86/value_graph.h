#pragma once

#include <compare>
#include <map>
#include <optional>

#include "control_flow.h"

namespace amdmem::x86 {

// A constant, and a multiple of each of some unknowns. Arithmetic wraps, as the machine's does.
struct Sum {
  std::map<size_t, uint64_t> terms;  // each unknown's factor
  uint64_t constant = 0;

  Sum& add(const Sum& other, uint64_t factor = 1);
  auto operator<=>(const Sum&) const = default;
};

struct Unknown {
  enum class Kind : uint8_t {
    kOpaque,     // what the function is entered with, or what a call leaves
    kLoad,       // `inputs` has its address
    kOperation,  // on `inputs`
    kChoice,     // one of `inputs`, by a branch or a conditional move
    kCarried,    // at a loop's header: one of `inputs` at first, and then one of `next`
  };

  Kind kind = Kind::kOpaque;
  size_t block = 0, step = 0;  // that define it
  std::vector<Sum> inputs, next;
};

// Every address in a function as a sum of unknowns, each defined once. Values are followed through
// the general registers and the slots of the frame.
class ValueGraph {
 public:
  ValueGraph(std::span<const flow::Step> steps, const ControlFlow& flow);

  [[nodiscard]] const Unknown& operator[](size_t unknown) const { return unknowns_[unknown]; }
  // Of each step that has a memory operand.
  [[nodiscard]] const std::map<size_t, Sum>& addresses() const { return addresses_; }
  // What the conditional jump at a step compares with zero; null if that is not known.
  [[nodiscard]] const Sum* tested_by(size_t step) const;
  [[nodiscard]] bool is_in_frame(const flow::Operand& memory) const;
  // The steps that store to an address outside the frame, with what they store.
  [[nodiscard]] std::span<const std::pair<size_t, Sum>> stores_to(const Sum& address) const;

 private:
  using Value = uint32_t;            // index into sums_
  using State = std::vector<Value>;  // by place: the registers, then the slots

  [[nodiscard]] std::optional<size_t> place_of(const flow::Operand& operand) const;
  [[nodiscard]] std::vector<size_t> places_written(const flow::Step& step) const;
  void find_slots();
  State enter(size_t block, const std::vector<State>& exits);
  Sum fresh(Unknown::Kind kind, std::vector<Sum> inputs = {});
  Value keep(Sum sum);
  [[nodiscard]] Sum address_of(const flow::Operand& memory) const;
  Sum read(const flow::Operand& operand);
  Sum operation(const flow::Step& step);
  Sum result_of(const flow::Step& step);
  void execute(const flow::Step& step);

  std::span<const flow::Step> steps_;
  const ControlFlow& flow_;
  bool has_frame_pointer_ = false;
  std::map<std::pair<uint8_t, uint64_t>, size_t> slots_;  // places, by register and offset
  std::map<size_t, std::vector<bool>> written_;           // by loop, then place
  std::vector<std::pair<size_t, size_t>> carried_;        // unknowns, with their places
  std::vector<Sum> sums_;
  std::vector<Unknown> unknowns_;
  std::map<size_t, Sum> addresses_, tested_;
  std::map<Sum, std::vector<std::pair<size_t, Sum>>> stores_;
  State state_;
  size_t block_ = 0, step_ = 0;
};

}  // namespace amdmem::x86
