#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "amdmem/base/bytes.h"

// From the registers at an interrupt to the loads and stores around the interrupted instruction.
namespace amdmem::x86 {

struct MachineState {
  std::array<uint64_t, 16> registers{};  // by encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8…
  uint64_t ip = 0;
  Bytes stack;  // a copy of the memory from rsp up; may be empty
};

struct Access {
  uint64_t address = 0;
  int32_t ip_delta = 0;  // from MachineState::ip
  uint8_t width = 0;     // bytes; 0 if it has no one width
  bool load = false, store = false, locked = false;
  bool blamed = false;   // its instruction had just finished, or is a `rep` in mid-run
  bool has_run = false;  // rather than being still to come
  bool known = false;    // whether `address` is
};

// What is worked out once per instruction address, so that each sample costs a few additions.
class AccessPlan {
 public:
  using Value = uint8_t;  // index of an intermediate result
  enum class Operation : uint8_t { kSum, kZeroExtend, kSignExtend, kReadStack4, kReadStack8 };
  // target = operation(base + index * scale + constant)
  struct Step {
    Value target = 0, base = 0, index = 0;
    Operation operation = Operation::kSum;
    int64_t scale = 1, constant = 0;
  };
  struct PlannedAccess {
    Access access;
    Value address = 0;
  };
  // The values that every plan starts from; registers follow in their own order.
  enum : Value { kZero, kUnknown, kIp, kFirstRegister, kFirstTemporary = kFirstRegister + 16 };

  AccessPlan() = default;
  AccessPlan(std::vector<Step> steps, std::vector<PlannedAccess> planned)
      : steps_(std::move(steps)), planned_(std::move(planned)) {}

  // Replaces `accesses`. The blamed ones come first, then the others, nearest first.
  void resolve(const MachineState& state, std::vector<Access>& accesses) const;

  bool follows_unknown_code = false;  // so an access may have just run, unseen

 private:
  std::vector<Step> steps_;
  std::vector<PlannedAccess> planned_;
};

// A function's instruction boundaries and basic blocks, found by decoding it from its start, and
// around the instructions that the decoder does not know.
class FunctionCode {
 public:
  // `code` must outlive this. For `entries`, see jump_table_targets().
  explicit FunctionCode(Bytes code, const std::vector<size_t>& entries = {});

  // For an interrupt taken before the instruction at `offset` ran.
  [[nodiscard]] AccessPlan plan_at(size_t offset) const { return plan(offset, false); }
  // For a watchpoint's trap, which comes just after an access: so the instruction before `offset`
  // is the one that ran last, even where a jump could have led there.
  [[nodiscard]] AccessPlan plan_after_access(size_t offset) const { return plan(offset, true); }

 private:
  [[nodiscard]] AccessPlan plan(size_t offset, bool fell_through) const;
  [[nodiscard]] std::optional<size_t> comparison_before(size_t offset) const;

  Bytes code_;
  std::vector<uint32_t> starts_;
  std::vector<bool> begins_block_;    // by offset
  std::vector<uint32_t> after_gaps_;  // where decoding goes on after unknown code
  // By offset, where only a conditional branch leads there: that branch, as an index into starts_.
  std::vector<std::pair<uint32_t, uint32_t>> sole_branches_;
  bool has_frame_pointer_ = false;
};

// Where nothing is known of the code before the interrupt: `code` starts at its address.
AccessPlan plan_ahead(Bytes code);

}  // namespace amdmem::x86
