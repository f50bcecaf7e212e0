#pragma once

#include <string_view>

#include "amdmem/perfdata/sample.h"

namespace amdmem::analysis {

// One entry of a sample's branch stack.
struct Branch {
  uint64_t from = 0, to = 0, flags = 0;

  [[nodiscard]] bool mispredicted() const { return bit_field(flags, 0, 1) != 0; }
  [[nodiscard]] bool predicted() const { return bit_field(flags, 1, 1) != 0; }
  [[nodiscard]] bool in_transaction() const { return bit_field(flags, 2, 1) != 0; }
  [[nodiscard]] bool aborted() const { return bit_field(flags, 3, 1) != 0; }
  [[nodiscard]] uint32_t cycles() const { return bit_field(flags, 4, 16); }
  [[nodiscard]] uint32_t reserved() const { return bit_field(flags, 33, 31); }

  // As perf spells them; empty if the hardware does not say.
  [[nodiscard]] std::string_view type() const {
    static constexpr std::array<std::string_view, 32> kTypes{
        "",           "COND",    "UNCOND", "IND",       "CALL",       "IND_CALL",
        "RET",        "SYSCALL", "SYSRET", "COND_CALL", "COND_RET",   "ERET",
        "IRQ",        "SERROR",  "NO_TX",  "",          "FAULT_ALGN", "FAULT_DATA",
        "FAULT_INST", "ARCH_1",  "ARCH_2", "ARCH_3",    "ARCH_4",     "ARCH_5"};
    constexpr uint64_t kExtended = 15;
    const uint64_t type = bit_field(flags, 20, 4);
    return kTypes[type == kExtended ? 16 + bit_field(flags, 26, 4) : type];
  }
  [[nodiscard]] std::string_view speculation() const {
    static constexpr std::array<std::string_view, 4> kOutcomes{
        "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH"};
    return kOutcomes[bit_field(flags, 24, 2)];
  }
};

// Newest first.
template <class Visit>
void for_each_branch(const perfdata::Sample& sample, Visit visit) {
  for (size_t at = 0; at + 3 <= sample.branches.size(); at += 3) {
    visit(Branch{sample.branches[at], sample.branches[at + 1], sample.branches[at + 2]});
  }
}

}  // namespace amdmem::analysis
