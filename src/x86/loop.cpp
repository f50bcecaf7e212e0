#include "amdmem/x86/loop.h"

#include <map>
#include <set>

namespace amdmem::x86 {
namespace {

using flow::Effect;
using flow::Operand;

// Arithmetic wraps, as the machine's does.
struct Sum {
  std::map<size_t, uint64_t> terms;  // each unknown's factor
  uint64_t constant = 0;

  Sum& add(const Sum& other, uint64_t factor) {
    for (const auto& [unknown, own] : other.terms) {
      if ((terms[unknown] += own * factor) == 0) terms.erase(unknown);
    }
    constant += other.constant * factor;
    return *this;
  }
};

struct Unknown {
  std::vector<size_t> origins;
  uint64_t load = 0;        // the instruction that loads it
  std::optional<Sum> next;  // of one on entry: what takes its place in the next iteration
  bool is_opaque = false;   // a call's result
};

// One pass over a loop's body, with each value as a sum of unknowns: what a register or frame slot
// held on entry, or what a load or another operation gave.
class LoopBody {
 public:
  explicit LoopBody(std::span<const flow::Step> steps) {
    for (const flow::Step& step : steps) {
      if ((step.written_registers >> flow::kRbp & 1) != 0 && step.effect != Effect::kPop &&
          step.effect != Effect::kLeave && step.source.base != flow::kRsp)
        has_frame_pointer_ = false;
    }
    for (const flow::Step& step : steps) execute(step);
    for (const auto& [place, unknown] : on_entry_) {
      unknowns_[unknown].next = values_.at(place);
      add_origins(unknown, values_.at(place));
    }
  }

  [[nodiscard]] LoopAccess describe(uint64_t instruction) const {
    const Sum& address = accesses_.at(instruction).first;
    LoopAccess access{.has_calls = has_calls_, .stride = stride_of(address)};
    for (const size_t unknown : origins_of(address)) {
      const Unknown& one = unknowns_[unknown];
      if (one.load != 0 && !access.link &&
          origins_of(accesses_.at(one.load).first).contains(unknown))
        access.link = one.load;
    }
    for (const auto& [at, other] : accesses_) {
      if (other.first.terms == address.terms) {
        access.siblings.push_back(
            {static_cast<int64_t>(other.first.constant - address.constant), other.second});
      }
    }
    return access;
  }

 private:
  using Place = std::pair<uint8_t, std::optional<uint64_t>>;  // a register, or a slot off one

  void add_origins(size_t unknown, const Sum& from) {
    for (const auto& [origin, factor] : from.terms) unknowns_[unknown].origins.push_back(origin);
  }

  Sum fresh(std::initializer_list<Sum> from, uint64_t load = 0) {
    unknowns_.push_back({.load = load});
    for (const Sum& origin : from) add_origins(unknowns_.size() - 1, origin);
    return {{{unknowns_.size() - 1, 1}}};
  }

  Sum value_at(const Place& place) {
    if (place.first == flow::kNoRegister) return {};
    if (!values_.contains(place)) {
      on_entry_[place] = unknowns_.size();
      values_[place] = fresh({});
    }
    return values_[place];
  }

  [[nodiscard]] std::optional<Place> place_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::kRegister) return Place{operand.base, std::nullopt};
    const bool in_frame =
        operand.base == flow::kRsp || (operand.base == flow::kRbp && has_frame_pointer_);
    if (operand.kind == Operand::Kind::kMemory && in_frame && operand.index == flow::kNoRegister)
      return Place{operand.base, operand.value};
    return std::nullopt;
  }

  Sum address_of(const Operand& memory) {
    Sum address = value_at({memory.base, std::nullopt});
    address.add(value_at({memory.index, std::nullopt}), memory.scale);
    address.constant += memory.value;
    return address;
  }

  Sum read(const Operand& operand, const flow::Step& step) {
    if (const auto place = place_of(operand)) return value_at(*place);
    if (operand.kind == Operand::Kind::kImmediate) return {{}, operand.value};
    if (operand.kind == Operand::Kind::kMemory && accesses_.contains(step.address))
      return fresh({address_of(operand)}, step.address);
    return opaque();
  }

  Sum opaque() {
    Sum value = fresh({});
    unknowns_.back().is_opaque = true;
    return value;
  }

  Sum result_of(const flow::Step& step) {
    switch (step.effect) {
      case Effect::kMove:
        return read(step.source, step);
      case Effect::kLoadAddress:
        return address_of(step.source);
      case Effect::kAdd:
      case Effect::kSubtract:
        return read(step.destination, step)
            .add(read(step.source, step), step.effect == Effect::kAdd ? 1 : -uint64_t{1});
      case Effect::kMultiply:
        return Sum().add(read(step.source, step), step.factor);
      case Effect::kPop:
        return opaque();
      default:
        return fresh({read(step.destination, step), read(step.source, step)});
    }
  }

  void execute(const flow::Step& step) {
    constexpr uint16_t kCallerSaved = 0b0000'1111'0011'0111;
    if (step.memory.kind == Operand::Kind::kMemory)
      accesses_[step.address] = {address_of(step.memory), step.memory.size};
    has_calls_ = has_calls_ || step.effect == Effect::kCall;
    uint16_t clobbered = step.effect == Effect::kCall ? kCallerSaved : step.written_registers;
    const auto target = place_of(step.destination);
    if (target && step.effect != Effect::kCall &&
        (target->second ? step.writes_memory : (clobbered >> target->first & 1) != 0)) {
      Sum result = result_of(step);
      values_[*target] = std::move(result);
      if (!target->second) clobbered &= ~(1U << target->first);
    }
    for (uint8_t name = 0; name < flow::kRegisterCount; ++name) {
      if ((clobbered >> name & 1) != 0 && name != flow::kRsp)
        values_[{name, std::nullopt}] = opaque();
    }
  }

  // All that a value is worked out from, in this iteration or an earlier one.
  [[nodiscard]] std::set<size_t> origins_of(const Sum& value) const {
    std::set<size_t> found;
    std::vector<size_t> waiting;
    for (const auto& [unknown, factor] : value.terms) waiting.push_back(unknown);
    while (!waiting.empty()) {
      const size_t unknown = waiting.back();
      waiting.pop_back();
      const std::vector<size_t>& origins = unknowns_[unknown].origins;
      if (found.insert(unknown).second)
        waiting.insert(waiting.end(), origins.begin(), origins.end());
    }
    return found;
  }

  // What an unknown on entry gains in each iteration, if that is a constant.
  [[nodiscard]] std::optional<uint64_t> step_of(size_t unknown) const {
    const std::optional<Sum>& next = unknowns_[unknown].next;
    const bool only_adds = next && next->terms == std::map<size_t, uint64_t>{{unknown, 1}};
    return only_adds ? std::optional(next->constant) : std::nullopt;
  }

  [[nodiscard]] bool is_invariant(size_t unknown) const {
    const std::set<size_t> origins = origins_of({{{unknown, 1}}});
    return std::none_of(origins.begin(), origins.end(), [&](size_t origin) {
      return unknowns_[origin].is_opaque || (unknowns_[origin].next && step_of(origin) != 0U);
    });
  }

  [[nodiscard]] std::optional<int64_t> stride_of(const Sum& address) const {
    uint64_t stride = 0;
    for (const auto& [unknown, factor] : address.terms) {
      const std::optional<uint64_t> step = step_of(unknown);
      if (!step && !is_invariant(unknown)) return std::nullopt;
      stride += step.value_or(0) * factor;
    }
    return static_cast<int64_t>(stride);
  }

  bool has_frame_pointer_ = true, has_calls_ = false;
  std::vector<Unknown> unknowns_;
  std::map<Place, Sum> values_;
  std::map<Place, size_t> on_entry_;
  std::map<uint64_t, std::pair<Sum, uint16_t>> accesses_;  // address and size, by instruction
};

}  // namespace

std::optional<LoopAccess> follow_access(std::span<const flow::Step> function, uint64_t address) {
  // A tree's walk jumps back from several places, and only the furthest has all of its links.
  constexpr size_t kLoopsTried = 3, kLongestBody = 2000;
  const auto at = [&](uint64_t wanted) {
    return std::partition_point(function.begin(), function.end(),
                                [&](const flow::Step& step) { return step.address < wanted; });
  };
  const auto own = at(address);
  if (own == function.end() || own->address != address ||
      own->memory.kind != Operand::Kind::kMemory)
    return std::nullopt;
  std::multimap<size_t, std::span<const flow::Step>> loops;  // shortest first
  for (auto jump = own; jump != function.end(); ++jump) {
    const bool jumps = jump->effect == Effect::kJump || jump->effect == Effect::kJumpIf;
    if (!jumps || jump->target < function.front().address || jump->target > address) continue;
    const std::span<const flow::Step> body(at(jump->target), jump + 1);
    if (body.size() <= kLongestBody) loops.emplace(body.size(), body);
  }
  const auto describe = [&](std::span<const flow::Step> body) {
    LoopAccess access = LoopBody(body).describe(address);
    access.start = body.front().address;
    access.end = body.back().address + body.back().length;
    return access;
  };
  if (loops.empty()) {
    if (function.size() > kLongestBody) return std::nullopt;
    LoopAccess access = describe(function);
    access.stride = std::nullopt;
    access.link = std::nullopt;
    return access;
  }
  const LoopAccess innermost = describe(loops.begin()->second);
  if (innermost.link || innermost.stride.value_or(0) != 0) return innermost;
  size_t tried = 1;
  for (auto loop = std::next(loops.begin()); loop != loops.end() && tried++ < kLoopsTried; ++loop) {
    if (LoopAccess wider = describe(loop->second); wider.link) return wider;
  }
  return innermost;
}

}  // namespace amdmem::x86
