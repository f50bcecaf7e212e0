#include "control_flow.h"

#include <algorithm>
#include <optional>

namespace amdmem::x86 {
namespace {

bool is_jump(const flow::Step& step) {
  return step.effect == flow::Effect::kJump || step.effect == flow::Effect::kJumpIf;
}

bool runs_on(const flow::Step& step) {
  return step.effect != flow::Effect::kJump && step.effect != flow::Effect::kReturn &&
         step.effect != flow::Effect::kTrap;
}

std::optional<size_t> target_of(std::span<const flow::Step> steps, const flow::Step& step) {
  const size_t target = is_jump(step) ? step_at(steps, step.target) : steps.size();
  if (target == steps.size() || steps[target].address != step.target) return std::nullopt;
  return target;
}

}  // namespace

size_t step_at(std::span<const flow::Step> steps, uint64_t address) {
  return std::partition_point(steps.begin(), steps.end(),
                              [&](const flow::Step& step) { return step.address < address; }) -
         steps.begin();
}

ControlFlow::ControlFlow(std::span<const flow::Step> steps) {
  std::vector<bool> starts_block(steps.size() + 1);
  for (size_t at = 0; at < steps.size(); ++at) {
    if (const auto target = target_of(steps, steps[at])) starts_block[*target] = true;
    if (is_jump(steps[at]) || !runs_on(steps[at])) starts_block[at + 1] = true;
  }
  for (size_t at = 0; at < steps.size(); ++at) {
    if (at == 0 || starts_block[at]) blocks_.push_back({at});
    blocks_.back().end = at + 1;
  }
  link(steps);
  entered_.resize(blocks_.size());
  left_.resize(blocks_.size());
  // Besides the entry, such as an exception's landing pad.
  for (size_t root = 0; root < blocks_.size(); ++root) {
    if (entered_[root] == 0) search_from(root);
  }
  // An inner header is left before the one around it.
  for (auto block = order_.rbegin(); block != order_.rend(); ++block) {
    if (!blocks_[*block].latches.empty()) gather_loop(*block);
  }
}

void ControlFlow::link(std::span<const flow::Step> steps) {
  const auto add_edge = [&](size_t from, size_t to) {
    blocks_[from].successors.push_back(to);
    blocks_[to].predecessors.push_back(from);
  };
  const size_t count = blocks_.size();
  std::vector<size_t> indirect_jumps;
  for (size_t block = 0; block < count; ++block) {
    const flow::Step& last = steps[blocks_[block].end - 1];
    if (const auto target = target_of(steps, last)) add_edge(block, block_of(*target));
    if (last.effect == flow::Effect::kJump && last.target == 0) indirect_jumps.push_back(block);
  }
  std::vector<size_t> unreached;
  for (size_t block = 0; block < count; ++block) {
    const auto own = steps.subspan(blocks_[block].first, blocks_[block].end - blocks_[block].first);
    if (block > 0 && blocks_[block].predecessors.empty()) {
      const auto is_padding = [](const flow::Step& step) {
        return step.effect == flow::Effect::kNothing || step.effect == flow::Effect::kTrap;
      };
      if (std::all_of(own.begin(), own.end(), is_padding)) continue;
      unreached.push_back(block);
    }
    if (runs_on(own.back()) && block + 1 < count) add_edge(block, block + 1);
  }
  if (indirect_jumps.empty()) return;
  // Jump tables are not read. One empty block stands for them all, and leads to every block that
  // nothing else does.
  blocks_.push_back({steps.size(), steps.size()});
  for (const size_t block : indirect_jumps) add_edge(block, count);
  for (const size_t block : unreached) add_edge(count, block);
}

void ControlFlow::search_from(size_t root) {
  const size_t ordered = order_.size();
  std::vector<std::pair<size_t, size_t>> path{{root, 0}};  // blocks, and the next edge of each
  entered_[root] = ++clock_;
  while (!path.empty()) {
    const size_t block = path.back().first, edge = path.back().second++;
    if (edge == blocks_[block].successors.size()) {
      left_[block] = ++clock_;
      order_.push_back(block);
      path.pop_back();
      continue;
    }
    const size_t next = blocks_[block].successors[edge];
    if (entered_[next] == 0) {
      entered_[next] = ++clock_;
      path.emplace_back(next, 0);
    } else if (left_[next] == 0) {
      blocks_[next].latches.push_back(block);
    }
  }
  std::reverse(order_.begin() + static_cast<ptrdiff_t>(ordered), order_.end());
}

// A loop has the blocks that lead to a latch, of those that the search reached through its header.
void ControlFlow::gather_loop(size_t header) {
  blocks_[header].loop = header;
  for (std::vector<size_t> waiting = blocks_[header].latches; !waiting.empty();) {
    size_t block = waiting.back();
    waiting.pop_back();
    if (entered_[block] < entered_[header] || left_[block] > left_[header]) continue;
    if (blocks_[block].loop == kNoLoop) {
      blocks_[block].loop = header;
    } else {
      block = blocks_[block].loop;
      while (blocks_[block].outer_loop != kNoLoop) block = blocks_[block].outer_loop;
      if (block == header) continue;
      blocks_[block].outer_loop = header;
    }
    waiting.insert(waiting.end(), blocks_[block].predecessors.begin(),
                   blocks_[block].predecessors.end());
  }
}

size_t ControlFlow::block_of(size_t step) const {
  return std::partition_point(blocks_.begin(), blocks_.end(),
                              [&](const Block& block) { return block.end <= step; }) -
         blocks_.begin();
}

bool ControlFlow::is_in_loop(size_t block, size_t loop) const {
  size_t around = blocks_[block].loop;
  while (around != kNoLoop && around != loop) around = blocks_[around].outer_loop;
  return around != kNoLoop;
}

}  // namespace amdmem::x86
