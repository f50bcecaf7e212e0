#include <bitset>

#include "block_model.h"

namespace amdmem::x86 {
namespace {

using Step = AccessPlan::Step;
using Values = std::bitset<UINT8_MAX + 1>;

int64_t negated(int64_t value) { return static_cast<int64_t>(0 - static_cast<uint64_t>(value)); }

// The equation, turned to give its one unknown value.
std::optional<Step> solved(const Step& equation, const Values& known) {
  const bool base = known[equation.base], index = known[equation.index];
  if (!known[equation.target]) return base && index ? std::optional(equation) : std::nullopt;
  if (equation.operation != AccessPlan::Operation::kSum || base == index) return std::nullopt;
  Step inverse{.base = equation.target, .constant = negated(equation.constant)};
  if (index) {
    inverse.target = equation.base;
    inverse.index = equation.index;
    inverse.scale = -equation.scale;
    return inverse;
  }
  // Multiplying loses the top bits, so only a plain sum can be undone.
  if (equation.scale != 1) return std::nullopt;
  inverse.target = equation.index;
  inverse.index = equation.base;
  inverse.scale = -1;
  return inverse;
}

void propagate(const std::vector<Step>& equations, Values& known, std::vector<Step>& steps) {
  for (size_t before = SIZE_MAX; before != steps.size();) {
    before = steps.size();
    for (const Step& equation : equations) {
      const auto step = solved(equation, known);
      if (!step || step->target == AccessPlan::kUnknown) continue;
      known.set(step->target);
      steps.push_back(*step);
    }
  }
}

std::vector<Step> only_needed(const std::vector<Step>& steps, Values needed) {
  std::vector<Step> kept;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (!needed[step->target]) continue;
    needed.set(step->base).set(step->index);
    kept.push_back(*step);
  }
  return {kept.rbegin(), kept.rend()};
}

}  // namespace

AccessPlan BlockModel::solve() const {
  Values known;
  for (size_t value = 0; value < AccessPlan::kFirstTemporary; ++value) known.set(value);
  known.reset(AccessPlan::kUnknown);
  std::vector<Step> steps;
  propagate(equations_, known, steps);
  // The stack comes second, since a sample may lack the part that is needed.
  propagate(stack_reads_, known, steps);
  propagate(equations_, known, steps);

  Values needed;
  std::vector<AccessPlan::PlannedAccess> planned;
  for (AccessPlan::PlannedAccess one : planned_) {
    if (!known[one.address]) one.address = AccessPlan::kUnknown;
    needed.set(one.address);
    planned.push_back(one);
  }
  const auto rank = [](const AccessPlan::PlannedAccess& one) {
    return one.access.blamed ? -1 : std::abs(one.access.ip_delta);
  };
  std::stable_sort(planned.begin(), planned.end(),
                   [&](const auto& left, const auto& right) { return rank(left) < rank(right); });
  return {only_needed(steps, needed), std::move(planned)};
}

void AccessPlan::resolve(const MachineState& state, std::vector<Access>& accesses) const {
  constexpr size_t kRsp = 4;
  std::array<uint64_t, UINT8_MAX + 1> values;
  values[kZero] = values[kUnknown] = 0;
  values[kIp] = state.ip;
  std::copy(state.registers.begin(), state.registers.end(), values.begin() + kFirstRegister);
  Values missing;
  missing.set(kUnknown);

  for (const Step& step : steps_) {
    uint64_t value = values[step.base] + values[step.index] * step.scale + step.constant;
    bool lacks = missing[step.base] || missing[step.index];
    if (step.operation == Operation::kReadStack4 || step.operation == Operation::kReadStack8) {
      const size_t size = step.operation == Operation::kReadStack8 ? 8 : 4;
      const uint64_t at = value - state.registers[kRsp];
      lacks = lacks || at > state.stack.size() || state.stack.size() - at < size;
      value = 0;
      if (!lacks) std::memcpy(&value, state.stack.data() + at, size);
    } else if (step.operation == Operation::kZeroExtend) {
      value = static_cast<uint32_t>(value);
    } else if (step.operation == Operation::kSignExtend) {
      value = static_cast<int64_t>(static_cast<int32_t>(value));
    }
    values[step.target] = value;
    missing[step.target] = lacks;
  }

  accesses.clear();
  for (const PlannedAccess& one : planned_) {
    Access& access = accesses.emplace_back(one.access);
    access.known = !missing[one.address];
    access.address = access.known ? values[one.address] : 0;
  }
}

}  // namespace amdmem::x86
