#include "amdmem/x86/loop.h"

#include <algorithm>
#include <set>

#include "value_graph.h"

namespace amdmem::x86 {

struct FunctionLoops::Analysis {
  using Kind = Unknown::Kind;
  static constexpr size_t kNoLoop = ControlFlow::kNoLoop;

  explicit Analysis(std::vector<flow::Step> all)
      : steps(std::move(all)), flow(steps), values(steps, flow) {
    for (const ControlFlow::Block& block : flow.blocks()) {
      LoopAccess& body = bodies[block.loop];
      if (!block.latches.empty()) ++bodies[block.outer_loop].branches;
      for (size_t at = block.first; at < block.end; ++at) {
        body.instructions += steps[at].effect != flow::Effect::kNothing;
        body.branches += steps[at].effect == flow::Effect::kJumpIf;
        body.divisions += steps[at].divides;
        body.has_calls = body.has_calls || steps[at].effect == flow::Effect::kCall;
        if (steps[at].effect != flow::Effect::kPrefetch) continue;
        // It may run ahead for a loop within this one, or in a batch for the next.
        prefetching.insert(block.loop);
        if (block.loop != kNoLoop) prefetching.insert(flow.blocks()[block.loop].outer_loop);
      }
    }
    for (const auto& [at, address] : values.addresses()) {
      if (steps[at].effect != flow::Effect::kPrefetch)
        streams[{loop_of(at), address.terms}].push_back(at);
    }
  }

  [[nodiscard]] size_t loop_of(size_t step) const {
    return flow.blocks()[flow.block_of(step)].loop;
  }

  [[nodiscard]] bool is_defined_in(size_t unknown, size_t loop) const {
    return values[unknown].step != SIZE_MAX && flow.is_in_loop(values[unknown].block, loop);
  }

  // Visits the unknowns that `from` is worked out of, nearest first. `visit` says whether to look
  // behind each.
  template <class Visit>
  void trace(const Sum& from, Visit visit) const {
    constexpr size_t kMostVisits = 256;
    std::vector<size_t> found;
    const auto add = [&](const Sum& sum) {
      for (const auto& [unknown, factor] : sum.terms) {
        if (found.size() < kMostVisits && std::count(found.begin(), found.end(), unknown) == 0)
          found.push_back(unknown);
      }
    };
    add(from);
    for (size_t at = 0; at < found.size(); ++at) {
      const Unknown& unknown = values[found[at]];
      if (!visit(found[at])) continue;
      for (const Sum& input : unknown.inputs) add(input);
      for (const Sum& input : unknown.next) add(input);
      if (unknown.kind != Kind::kLoad) continue;
      for (const auto& [step, stored] : values.stores_to(unknown.inputs[0])) add(stored);
    }
  }

  [[nodiscard]] bool is_invariant(const Sum& sum, size_t loop) const {
    bool varies = false;
    trace(sum, [&](size_t id) {
      const Unknown& unknown = values[id];
      if (!is_defined_in(id, loop)) return false;
      if (unknown.kind == Kind::kLoad) {
        for (const auto& [step, stored] : values.stores_to(unknown.inputs[0]))
          varies = varies || flow.is_in_loop(flow.block_of(step), loop);
      } else if (unknown.kind == Kind::kCarried) {
        for (const Sum& next : unknown.next) varies = varies || next != Sum{{{id, 1}}};
      } else {
        varies = varies || unknown.kind != Kind::kOperation;
      }
      return !varies;
    });
    return !varies;
  }

  // What one pass adds to an unknown, if that is the same in each.
  [[nodiscard]] std::optional<Sum> step_of(size_t id, size_t loop) const {
    const Unknown& unknown = values[id];
    if (is_invariant({{{id, 1}}}, loop)) return Sum();
    if (unknown.kind != Kind::kCarried || unknown.block != loop) return std::nullopt;
    // An outer loop may jump back to the same header, from further on.
    std::optional<Sum> nearest;
    size_t nearest_latch = SIZE_MAX;
    for (size_t at = 0; at < unknown.next.size(); ++at) {
      const Sum step = Sum(unknown.next[at]).add({{{id, 1}}}, UINT64_MAX);
      const size_t latch = flow.blocks()[loop].latches[at] - loop;
      if (step == Sum() || latch > nearest_latch || !is_invariant(step, loop)) continue;
      nearest = step;
      nearest_latch = latch;
    }
    return nearest;
  }

  [[nodiscard]] std::optional<Sum> step_of(const Sum& sum, size_t loop) const {
    Sum total;
    for (const auto& [unknown, factor] : sum.terms) {
      const std::optional<Sum> step = step_of(unknown, loop);
      if (!step) return std::nullopt;
      total.add(*step, factor);
    }
    return total;
  }

  // Its value in the loop's first pass.
  [[nodiscard]] Sum start_of(const Sum& sum, size_t loop) const {
    Sum start{{}, sum.constant};
    for (const auto& [id, factor] : sum.terms) {
      const Unknown& unknown = values[id];
      const bool has_one_start =
          unknown.kind == Kind::kCarried && unknown.block == loop && unknown.inputs.size() == 1;
      start.add(has_one_start ? unknown.inputs[0] : Sum{{{id, 1}}}, factor);
    }
    return start;
  }

  [[nodiscard]] uint64_t passes_of(size_t loop) const {
    const std::vector<size_t>& latches = flow.blocks()[loop].latches;
    const Sum* tested =
        latches.size() == 1 ? values.tested_by(flow.blocks()[latches[0]].end - 1) : nullptr;
    const std::optional<Sum> step = tested != nullptr ? step_of(*tested, loop) : std::nullopt;
    if (!step || !step->terms.empty() || step->constant == 0) return 0;
    const Sum first = start_of(*tested, loop);
    const bool rises = static_cast<int64_t>(step->constant) > 0;
    const uint64_t distance = rises ? 0 - first.constant : first.constant;
    if (!first.terms.empty() || static_cast<int64_t>(distance) < 0) return 0;
    return distance / (rises ? step->constant : 0 - step->constant) + 1;
  }

  // A load whose result gives its own next address.
  [[nodiscard]] bool is_link(size_t load) const {
    // In a loop as long as an interpreter's, everything leads to everything.
    constexpr uint32_t kLongestSearch = 500;
    const size_t loop = flow.blocks()[values[load].block].loop;
    if (bodies.at(loop).instructions > kLongestSearch) return false;
    bool returns = false;
    trace(values[load].inputs[0], [&](size_t id) {
      returns = returns || id == load;
      return !returns && is_defined_in(id, loop);
    });
    return returns;
  }

  [[nodiscard]] bool counts_down(const Sum& sum) const {
    bool found = false;
    trace(sum, [&](size_t id) {
      const Unknown& unknown = values[id];
      const auto lowers = [&](const Sum& next) {
        return next.terms.size() == 1 && static_cast<int64_t>(next.constant) < 0;
      };
      if (unknown.kind != Kind::kCarried && unknown.kind != Kind::kChoice) return false;
      found = found || std::any_of(unknown.next.begin(), unknown.next.end(), lowers) ||
              (unknown.kind == Kind::kChoice &&
               std::any_of(unknown.inputs.begin(), unknown.inputs.end(), lowers));
      return true;
    });
    return found;
  }

  void find_links(const Sum& address, size_t loop, LoopAccess& access) const {
    const auto add = [&](size_t load) {
      const uint64_t instruction = steps[values[load].step].address;
      if (std::count(access.links.begin(), access.links.end(), instruction) != 0) return;
      access.links.push_back(instruction);
      const Sum& link = values[load].inputs[0];
      // An index is added to the node's address; or that address is a choice of its members'.
      const auto is_moving = [&](const auto& term) { return is_defined_in(term.first, loop); };
      const auto is_choice = [&](const auto& term) {
        const Unknown& one = values[term.first];
        return is_moving(term) && one.kind == Kind::kChoice && one.inputs.size() == 2 &&
               one.inputs[0].terms == one.inputs[1].terms;
      };
      access.picks_link = access.picks_link ||
                          std::count_if(link.terms.begin(), link.terms.end(), is_moving) > 1 ||
                          std::any_of(link.terms.begin(), link.terms.end(), is_choice);
      access.descends_levels =
          access.descends_levels || (link.terms.size() > 1 && counts_down(link));
    };
    trace(address, [&](size_t id) {
      const Unknown& unknown = values[id];
      if (!is_defined_in(id, loop)) return false;
      if (unknown.kind != Kind::kLoad) return true;
      if (is_link(id)) add(id);
      // A cursor that is kept in memory.
      return is_invariant(unknown.inputs[0], loop);
    });
  }

  // Pointers are added as they are, and loaded whole. An index may be scaled, and shorter.
  [[nodiscard]] uint64_t feeding_load(const Sum& address, const LoopAccess& access,
                                      bool is_index) const {
    std::vector<const Sum*> waiting{&address};
    std::set<size_t> visited;
    constexpr size_t kMostVisits = 32;
    for (size_t at = 0; at < waiting.size() && at < kMostVisits; ++at) {
      for (const auto& [id, factor] : waiting[at]->terms) {
        const Unknown& unknown = values[id];
        if ((factor != 1 && !is_index) || unknown.kind == Kind::kOperation ||
            !visited.insert(id).second)
          continue;
        if (unknown.kind != Kind::kLoad) {
          for (const Sum& input : unknown.inputs) waiting.push_back(&input);
          continue;
        }
        const flow::Step& load = steps[unknown.step];
        if ((is_index || load.memory.size == sizeof(uint64_t)) &&
            std::count(access.links.begin(), access.links.end(), load.address) == 0)
          return load.address;
      }
    }
    return 0;
  }

  // With the fullest alternative of each choice, since those mostly differ in a bound or a
  // constant.
  [[nodiscard]] Sum one_way_of(Sum sum) const {
    constexpr int kMostChoices = 4;
    for (int count = 0; count < kMostChoices; ++count) {
      const auto term = std::find_if(sum.terms.begin(), sum.terms.end(), [&](const auto& one) {
        return values[one.first].kind == Kind::kChoice;
      });
      if (term == sum.terms.end()) break;
      const auto [id, factor] = *term;
      sum.terms.erase(term);
      const std::vector<Sum>& inputs = values[id].inputs;
      sum.add(*std::max_element(
                  inputs.begin(), inputs.end(),
                  [](const Sum& a, const Sum& b) { return a.terms.size() < b.terms.size(); }),
              factor);
    }
    return sum;
  }

  [[nodiscard]] bool is_narrowed(size_t id) const {
    const auto narrows = [&](size_t one) {
      return values[one].kind == Kind::kOperation && values[one].step < steps.size() &&
             steps[values[one].step].narrows;
    };
    const auto is_result = [&](const Sum& sum) {
      return sum.terms.size() == 1 && narrows(sum.terms.begin()->first);
    };
    // A probe's index is carried round its loop.
    const std::vector<Sum>& inputs = values[id].inputs;
    return narrows(id) || (values[id].kind == Kind::kCarried &&
                           std::any_of(inputs.begin(), inputs.end(), is_result));
  }

  // In no loop, only a number that is worked out or scaled here is known to be an index.
  void find_index(const Sum& whole, size_t loop, LoopAccess& access) const {
    constexpr int64_t kLargestMemberOffset = 1 << 14;
    const Sum address = one_way_of(whole);
    bool has_base = static_cast<int64_t>(address.constant) > kLargestMemberOffset;
    bool has_index = false, is_hashed = false;
    for (const auto& [id, factor] : address.terms) {
      const Unknown& term = values[id];
      const bool is_fixed = loop != kNoLoop ? is_invariant({{{id, 1}}}, loop)
                                            : term.kind != Kind::kOperation &&
                                                  (term.kind != Kind::kLoad || factor == 1);
      has_base = has_base || (is_fixed && factor == 1);
      has_index = has_index || !is_fixed;
      is_hashed = is_hashed || (!is_fixed && is_narrowed(id));
    }
    // A hash table's pointer is loaded afresh, where it may be replaced by a larger one.
    access.is_hashed = is_hashed && (has_base || address.terms.size() > 1);
    access.is_indexed = (has_base && has_index) || access.is_hashed;
  }

  void find_motion(const Sum& address, size_t loop, LoopAccess& access) const {
    using enum LoopAccess::Motion;
    const auto constant = [](const std::optional<Sum>& step) {
      return step && step->terms.empty() ? std::optional(static_cast<int64_t>(step->constant))
                                         : std::nullopt;
    };
    const size_t outer = flow.blocks()[loop].outer_loop;
    const std::optional<Sum> step = step_of(address, loop);
    Sum start = start_of(address, loop);
    if (step) {
      access.motion = *step == Sum() ? kFixed : kStepped;
      if (access.motion == kStepped) access.stride = constant(step);
      // What matters then is where each run of the loop starts.
      find_index(start, outer, access);
    } else {
      find_links(address, loop, access);
      access.motion = access.links.empty() ? kIrregular : kChained;
      find_index(address, loop, access);
      std::erase_if(start.terms, [&](const auto& term) { return is_defined_in(term.first, loop); });
    }
    if (outer != kNoLoop) access.outer_stride = constant(step_of(start, outer));
  }

  std::vector<flow::Step> steps;
  ControlFlow flow;
  ValueGraph values;
  std::map<size_t, LoopAccess> bodies;  // what all of a loop's accesses have in common
  std::set<size_t> prefetching;         // loops
  std::map<std::pair<size_t, std::map<size_t, uint64_t>>, std::vector<size_t>> streams;
};

FunctionLoops::FunctionLoops(std::vector<flow::Step> steps)
    : analysis_(std::make_unique<Analysis>(std::move(steps))) {}
FunctionLoops::FunctionLoops(FunctionLoops&&) noexcept = default;
FunctionLoops::~FunctionLoops() = default;

std::optional<LoopAccess> FunctionLoops::follow(uint64_t instruction) const {
  const Analysis& code = *analysis_;
  const size_t at = step_at(code.steps, instruction);
  const auto found = code.values.addresses().find(at);
  if (found == code.values.addresses().end() || code.steps[at].address != instruction ||
      code.steps[at].effect == flow::Effect::kPrefetch)
    return std::nullopt;
  const Sum& address = found->second;
  const size_t loop = code.loop_of(at);
  LoopAccess access = code.bodies.at(loop);
  access.displacement = address.constant;
  access.reads = code.steps[at].reads_memory;
  access.writes = code.steps[at].writes_memory;
  access.is_in_frame = code.values.is_in_frame(code.steps[at].memory);
  access.has_prefetch = code.prefetching.contains(loop);
  if (loop == ControlFlow::kNoLoop) {
    code.find_index(address, loop, access);
  } else {
    const ControlFlow::Block& header = code.flow.blocks()[loop];
    // The block that stands for jump tables has no step.
    access.loop = code.steps[std::min(header.first, code.steps.size() - 1)].address;
    access.has_prefetch = access.has_prefetch || (header.outer_loop != ControlFlow::kNoLoop &&
                                                  code.prefetching.contains(header.outer_loop));
    access.passes = code.passes_of(loop);
    code.find_motion(address, loop, access);
  }
  access.pointer_load = code.feeding_load(address, access, false);
  if (access.pointer_load == 0) access.index_load = code.feeding_load(address, access, true);
  // Variables at fixed addresses have nothing in common.
  const std::vector<size_t> alone{at};
  for (const size_t other :
       address.terms.empty() ? alone : code.streams.at({loop, address.terms})) {
    access.siblings.push_back(
        {code.steps[other].address,
         static_cast<int64_t>(code.values.addresses().at(other).constant - address.constant),
         code.steps[other].memory.size});
  }
  return access;
}

bool FunctionLoops::is_within(uint64_t instruction, uint64_t loop) const {
  const Analysis& code = *analysis_;
  return code.flow.is_in_loop(code.flow.block_of(step_at(code.steps, instruction)),
                              code.loop_of(step_at(code.steps, loop)));
}

std::vector<uint64_t> FunctionLoops::callees(uint64_t loop) const {
  const Analysis& code = *analysis_;
  const size_t header = code.loop_of(step_at(code.steps, loop));
  std::vector<uint64_t> targets;
  for (size_t at = 0; at < code.steps.size(); ++at) {
    const flow::Step& step = code.steps[at];
    if (step.effect == flow::Effect::kCall && code.flow.is_in_loop(code.flow.block_of(at), header))
      targets.push_back(step.target);
  }
  return targets;
}

}  // namespace amdmem::x86
