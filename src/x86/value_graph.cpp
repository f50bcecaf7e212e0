#include "value_graph.h"

#include <algorithm>

namespace amdmem::x86 {

Sum& Sum::add(const Sum& other, uint64_t factor) {
  for (const auto& [unknown, own] : other.terms) {
    if ((terms[unknown] += own * factor) == 0) terms.erase(unknown);
  }
  constant += other.constant * factor;
  return *this;
}

ValueGraph::ValueGraph(std::span<const flow::Step> steps, const ControlFlow& flow)
    : steps_(steps), flow_(flow) {
  find_slots();
  const std::vector<ControlFlow::Block>& blocks = flow.blocks();
  for (const ControlFlow::Block& block : blocks) {
    for (size_t at = block.first; at < block.end && block.loop != ControlFlow::kNoLoop; ++at) {
      const std::vector<size_t> places = places_written(steps[at]);
      for (size_t loop = block.loop; loop != ControlFlow::kNoLoop; loop = blocks[loop].outer_loop) {
        written_[loop].resize(flow::kRegisterCount + slots_.size());
        for (const size_t place : places) written_[loop][place] = true;
      }
    }
  }
  std::vector<State> exits(blocks.size());
  for (const size_t block : flow.order()) {
    block_ = block;
    step_ = blocks[block].first;
    state_ = enter(block, exits);
    for (; step_ < blocks[block].end; ++step_) execute(steps[step_]);
    exits[block] = state_;
  }
  for (const auto& [unknown, place] : carried_) {
    for (const size_t latch : blocks[unknowns_[unknown].block].latches)
      unknowns_[unknown].next.push_back(sums_[exits[latch][place]]);
  }
}

void ValueGraph::find_slots() {
  constexpr size_t kMostSlots = 256;
  has_frame_pointer_ = std::any_of(steps_.begin(), steps_.end(), [](const flow::Step& step) {
    return step.destination.kind == flow::Operand::Kind::kRegister &&
           step.destination.base == flow::kRbp && step.source.base == flow::kRsp &&
           step.effect == flow::Effect::kMove && step.source.kind == flow::Operand::Kind::kRegister;
  });
  // Where it is also loaded or added to, it only happened to point at the stack.
  has_frame_pointer_ =
      has_frame_pointer_ && std::none_of(steps_.begin(), steps_.end(), [](const flow::Step& step) {
        return (step.written_registers >> flow::kRbp & 1) != 0 && step.source.base != flow::kRsp &&
               step.source.kind != flow::Operand::Kind::kOther &&
               step.effect != flow::Effect::kPop && step.effect != flow::Effect::kLeave;
      });
  for (const flow::Step& step : steps_) {
    if (is_in_frame(step.memory) && slots_.size() < kMostSlots)
      slots_.try_emplace({step.memory.base, step.memory.value},
                         flow::kRegisterCount + slots_.size());
  }
}

bool ValueGraph::is_in_frame(const flow::Operand& memory) const {
  return memory.kind == flow::Operand::Kind::kMemory && memory.index == flow::kNoRegister &&
         (memory.base == flow::kRsp || (memory.base == flow::kRbp && has_frame_pointer_));
}

const Sum* ValueGraph::tested_by(size_t step) const {
  const auto tested = tested_.find(step);
  return tested != tested_.end() ? &tested->second : nullptr;
}

std::span<const std::pair<size_t, Sum>> ValueGraph::stores_to(const Sum& address) const {
  const auto stores = stores_.find(address);
  if (stores == stores_.end()) return {};
  return stores->second;
}

std::optional<size_t> ValueGraph::place_of(const flow::Operand& operand) const {
  if (operand.kind == flow::Operand::Kind::kRegister) return operand.base;
  const auto slot =
      is_in_frame(operand) ? slots_.find({operand.base, operand.value}) : slots_.end();
  return slot != slots_.end() ? std::optional(slot->second) : std::nullopt;
}

std::vector<size_t> ValueGraph::places_written(const flow::Step& step) const {
  constexpr uint16_t kCallerSaved = 0b0000'1111'0011'0111;
  const uint16_t written =
      step.effect == flow::Effect::kCall ? kCallerSaved : step.written_registers;
  std::vector<size_t> places;
  for (size_t name = 0; name < flow::kRegisterCount; ++name) {
    if ((written >> name & 1) != 0 && name != flow::kRsp) places.push_back(name);
  }
  if (const auto slot = step.writes_memory ? place_of(step.memory) : std::nullopt)
    places.push_back(*slot);
  return places;
}

ValueGraph::State ValueGraph::enter(size_t block, const std::vector<State>& exits) {
  constexpr size_t kMostChoices = 8;
  const auto written = written_.find(block);
  State state(flow::kRegisterCount + slots_.size());
  std::vector<Value> values;
  for (size_t place = 0; place < state.size(); ++place) {
    values.clear();
    for (const size_t from : flow_.blocks()[block].predecessors) {
      if (exits[from].empty() || values.size() == kMostChoices) continue;
      const Value value = exits[from][place];
      const auto is_same = [&](Value one) { return one == value || sums_[one] == sums_[value]; };
      if (std::none_of(values.begin(), values.end(), is_same)) values.push_back(value);
    }
    const bool is_carried = written != written_.end() && written->second[place];
    if (values.size() == 1 && !is_carried) {
      state[place] = values.front();
      continue;
    }
    std::vector<Sum> inputs;
    for (const Value value : values) inputs.push_back(sums_[value]);
    if (is_carried) carried_.emplace_back(unknowns_.size(), place);
    const auto kind = is_carried       ? Unknown::Kind::kCarried
                      : values.empty() ? Unknown::Kind::kOpaque
                                       : Unknown::Kind::kChoice;
    state[place] = keep(fresh(kind, std::move(inputs)));
    // It was there before the function's first block, which may be a loop's.
    if (kind == Unknown::Kind::kOpaque) unknowns_.back().step = SIZE_MAX;
  }
  return state;
}

Sum ValueGraph::fresh(Unknown::Kind kind, std::vector<Sum> inputs) {
  unknowns_.push_back({kind, block_, step_, std::move(inputs)});
  return {{{unknowns_.size() - 1, 1}}};
}

ValueGraph::Value ValueGraph::keep(Sum sum) {
  // A long sum is a checksum and no address, and would make this quadratic.
  constexpr size_t kMostTerms = 8;
  sums_.push_back(sum.terms.size() > kMostTerms ? fresh(Unknown::Kind::kOperation, {sum})
                                                : std::move(sum));
  return static_cast<Value>(sums_.size() - 1);
}

Sum ValueGraph::address_of(const flow::Operand& memory) const {
  Sum address{{}, memory.value};
  if (memory.base != flow::kNoRegister) address.add(sums_[state_[memory.base]]);
  if (memory.index != flow::kNoRegister) address.add(sums_[state_[memory.index]], memory.scale);
  return address;
}

Sum ValueGraph::read(const flow::Operand& operand) {
  if (const auto place = place_of(operand)) return sums_[state_[*place]];
  if (operand.kind == flow::Operand::Kind::kImmediate) return {{}, operand.value};
  if (operand.kind == flow::Operand::Kind::kMemory && addresses_.contains(step_))
    return fresh(Unknown::Kind::kLoad, {address_of(operand)});
  return fresh(Unknown::Kind::kOpaque);
}

Sum ValueGraph::operation(const flow::Step& step) {
  std::vector<Sum> inputs;
  for (size_t name = 0; name < flow::kRegisterCount; ++name) {
    if ((step.read_registers >> name & 1) != 0) inputs.push_back(sums_[state_[name]]);
  }
  if (step.memory.kind == flow::Operand::Kind::kMemory) inputs.push_back(read(step.memory));
  // With none, it comes from the flags or a vector register.
  const auto kind = inputs.empty() ? Unknown::Kind::kOpaque : Unknown::Kind::kOperation;
  return fresh(kind, std::move(inputs));
}

Sum ValueGraph::result_of(const flow::Step& step) {
  using enum flow::Effect;
  switch (step.effect) {
    case kMove:
      return read(step.source);
    case kMoveIf:
      return fresh(Unknown::Kind::kChoice, {read(step.destination), read(step.source)});
    case kLoadAddress:
      return address_of(step.source);
    case kAdd:
    case kSubtract:
      return read(step.destination).add(read(step.source), step.effect == kAdd ? 1 : UINT64_MAX);
    case kMultiply:
      return Sum().add(read(step.source), step.factor);
    case kPop:
    case kCall:
    case kUnknown:
      return fresh(Unknown::Kind::kOpaque);
    default:
      return operation(step);
  }
}

void ValueGraph::execute(const flow::Step& step) {
  const bool has_memory = step.memory.kind == flow::Operand::Kind::kMemory;
  if (has_memory) addresses_[step_] = address_of(step.memory);
  if (has_memory && step.writes_memory && !place_of(step.memory))
    stores_[addresses_[step_]].emplace_back(step_, result_of(step));
  if (step_ + 1 < steps_.size() && steps_[step_ + 1].effect == flow::Effect::kJumpIf) {
    // A comparison is a subtraction whose result is dropped.
    const bool compares =
        step.effect == flow::Effect::kOther && step.written_registers == 0 && !step.writes_memory;
    if (compares || step.effect == flow::Effect::kSubtract)
      tested_[step_ + 1] = read(step.destination).add(read(step.source), UINT64_MAX);
  }
  std::vector<std::pair<size_t, Value>> results;
  for (const size_t place : places_written(step)) {
    const bool is_result = place == place_of(step.destination) ||
                           step.effect == flow::Effect::kCall ||
                           step.effect == flow::Effect::kUnknown;
    results.emplace_back(place, keep(is_result ? result_of(step) : operation(step)));
  }
  for (const auto& [place, value] : results) state_[place] = value;
}

}  // namespace amdmem::x86
