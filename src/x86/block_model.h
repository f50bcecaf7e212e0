#pragma once

#include <Zydis/Zydis.h>

#include <optional>

#include "amdmem/x86/access_plan.h"

namespace amdmem::x86 {

struct BlockInstruction {
  int32_t ip_delta = 0;
  ZydisDecodedInstruction info{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
};

// Straight-line code as equations between the values that pass through registers and the frame.
// The registers at the interrupt fix some values, and solving in both directions gives the rest.
class BlockModel {
 public:
  enum class Interest { kNone, kNeighbour, kBlamed };

  explicit BlockModel(bool has_frame_pointer);

  // In program order, with interrupt() called once on the way.
  void add(const BlockInstruction& instruction, Interest interest);
  void interrupt();
  [[nodiscard]] AccessPlan solve() const;

 private:
  using Value = AccessPlan::Value;
  using Step = AccessPlan::Step;
  using Operation = AccessPlan::Operation;

  struct FrameSlot {
    Value base;
    int64_t offset, size;
    Value content = AccessPlan::kUnknown;

    [[nodiscard]] bool may_overlap(const FrameSlot& other) const {
      return base != other.base ||
             (offset < other.offset + other.size && other.offset < offset + size);
    }
  };

  Value fresh();
  Value define(Step step);
  Value read_register(ZydisRegister name);
  Value address_of(const BlockInstruction& instruction, const ZydisDecodedOperand& operand);
  Value read_operand(const ZydisDecodedOperand& operand);
  Value arithmetic_result(const BlockInstruction& instruction);
  Value result_of(const BlockInstruction& instruction);
  [[nodiscard]] std::optional<FrameSlot> frame_slot(const ZydisDecodedOperand& operand) const;
  void offer_stack_read(const FrameSlot& slot);
  void note_store(const BlockInstruction& instruction, const ZydisDecodedOperand& operand);
  void note_accesses(const BlockInstruction& instruction, Interest interest);

  bool has_frame_pointer_;
  unsigned value_count_ = AccessPlan::kFirstTemporary;
  std::array<Value, 16> registers_{};
  std::vector<Step> equations_, stack_reads_;
  std::vector<AccessPlan::PlannedAccess> planned_;
  std::vector<FrameSlot> slots_;
  bool interrupted_ = false;
  std::vector<FrameSlot> stored_since_interrupt_;
};

}  // namespace amdmem::x86
