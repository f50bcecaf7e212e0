#include <map>
#include <set>

#include "block_model.h"
#include "unknown_code.h"

namespace amdmem::x86 {
namespace {

// Instructions each way whose accesses are reported, and those that are read for their values.
constexpr size_t kReported = 8, kModelled = 16;

ZydisDecoder long_mode_decoder() {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return decoder;
}

bool ends_block(const ZydisDecodedInstruction& info) {
  switch (info.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
      return true;
    default:
      return info.mnemonic == ZYDIS_MNEMONIC_UD2 || info.mnemonic == ZYDIS_MNEMONIC_HLT;
  }
}

bool is_locked(const ZydisDecodedInstruction& info) {
  const bool exchanges_with_memory = info.mnemonic == ZYDIS_MNEMONIC_XCHG &&
                                     (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 &&
                                     info.raw.modrm.mod != 3;
  return (info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || exchanges_with_memory;
}

bool repeats(const ZydisDecodedInstruction& info) {
  return (info.attributes &
          (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
}

std::optional<BlockInstruction> decode(Bytes code, size_t offset, size_t interrupted_at) {
  const ZydisDecoder decoder = long_mode_decoder();
  BlockInstruction decoded{.ip_delta = static_cast<int32_t>(offset - interrupted_at)};
  // No compiler emits these: they are memory that a JIT has not filled, or has wiped.
  if (offset >= code.size() ||
      as_text(code.subspan(offset)).starts_with(std::string_view("\0\0", 2)) ||
      !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data() + offset, code.size() - offset,
                                           &decoded.info, decoded.operands.data()))) {
    return std::nullopt;
  }
  return decoded;
}

// Adds the interrupted instruction and those that are sure to follow it.
void add_ahead(BlockModel& model, Bytes code, size_t interrupted_at,
               const std::vector<bool>& begins_block) {
  using enum BlockModel::Interest;
  model.interrupt();
  size_t offset = interrupted_at;
  for (size_t count = 0; count < kReported; ++count) {
    if (count > 0 && offset < begins_block.size() && begins_block[offset]) return;
    const auto instruction = decode(code, offset, interrupted_at);
    if (!instruction) return;
    // A `rep` that has not begun may run no times at all.
    const auto if_repeating = count == 0 ? kBlamed : kNone;
    model.add(*instruction, repeats(instruction->info) ? if_repeating : kNeighbour);
    if (ends_block(instruction->info)) return;
    offset += instruction->info.length;
  }
}

// push %rbp; mov %rsp,%rbp, perhaps after endbr64.
bool sets_frame_pointer(Bytes code) {
  std::string_view text = as_text(code);
  if (text.starts_with("\xf3\x0f\x1e\xfa")) text.remove_prefix(4);
  return text.starts_with("\x55\x48\x89\xe5");
}

// Counts the ways into each block, as a function's instructions go by.
class Entrances {
 public:
  void add(const ZydisDecodedInstruction& info, uint32_t index, size_t offset) {
    const size_t next = offset + info.length;
    const bool is_jump = info.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
    const bool is_branch = info.meta.category == ZYDIS_CATEGORY_COND_BR;
    fallen_into_.resize(next);
    fallen_into_[offset] = falls_through_;
    has_jump_table_ = has_jump_table_ || (is_jump && !info.raw.imm[0].is_relative);
    if (info.raw.imm[0].is_relative) enter(next + info.raw.imm[0].value.u, is_branch, index);
    if (is_branch) enter(next, true, index);
    // Padding after a jump or a return is never run.
    is_dead_ = is_jump || info.meta.category == ZYDIS_CATEGORY_RET ||
               (is_dead_ && info.mnemonic == ZYDIS_MNEMONIC_NOP && !branches_.contains(offset));
    falls_through_ = !is_dead_ && !is_branch;
  }

  [[nodiscard]] std::vector<std::pair<uint32_t, uint32_t>> sole_branches() const {
    std::vector<std::pair<uint32_t, uint32_t>> sole;
    for (const auto& [target, branch] : branches_) {
      if (branch && target < fallen_into_.size() && !has_jump_table_ && !fallen_into_[target])
        sole.emplace_back(target, *branch);
    }
    return sole;
  }

 private:
  void enter(size_t target, bool is_branch, uint32_t index) {
    const auto [entry, is_first] = branches_.try_emplace(target, index);
    if (!is_first || !is_branch) entry->second = std::nullopt;
  }

  std::map<size_t, std::optional<uint32_t>> branches_;  // by target
  std::vector<bool> fallen_into_;
  bool falls_through_ = true, is_dead_ = false, has_jump_table_ = false;
};

}  // namespace

FunctionCode::FunctionCode(Bytes code, const std::vector<size_t>& entries)
    : code_(code), begins_block_(code.size() + 1), has_frame_pointer_(sets_frame_pointer(code)) {
  const ZydisDecoder decoder = long_mode_decoder();
  ZydisDecodedInstruction info;
  begins_block_[0] = true;
  for (const size_t entry : entries) begins_block_[entry] = true;
  Entrances entrances;
  std::set<size_t> after_lock;
  std::vector<std::pair<size_t, size_t>> forward_jumps;  // the next instruction, and the target
  std::map<size_t, size_t> loop_ends;                    // by where they begin
  std::optional<UnknownCode> unknown;
  for (size_t offset = 0, next = 0; offset < code.size(); offset = next) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data() + offset,
                                                    code.size() - offset, &info))) {
      if (!unknown) unknown.emplace(code);
      next = unknown->end_of_gap(offset);
      begins_block_[offset] = begins_block_[next] = true;
      after_gaps_.push_back(next);
      continue;
    }
    entrances.add(info, starts_.size(), offset);
    starts_.push_back(offset);
    next = offset + info.length;
    if (info.mnemonic == ZYDIS_MNEMONIC_ENDBR64) begins_block_[offset] = true;
    if (is_locked(info)) after_lock.insert(next);
    if (!ends_block(info)) continue;
    begins_block_[next] = true;
    const uint64_t target = next + info.raw.imm[0].value.u;
    if (!info.raw.imm[0].is_relative || target >= code.size()) continue;
    if (info.mnemonic == ZYDIS_MNEMONIC_JMP && target > next) {
      forward_jumps.emplace_back(next, target);
      continue;
    }
    begins_block_[target] = true;
    if (target <= offset) loop_ends[target] = offset;
  }
  if (unknown) {
    for (const size_t target : unknown->possible_targets) begins_block_[target] = true;
  } else {
    sole_branches_ = entrances.sole_branches();
  }
  // `while (!stop) ++counter` is entered by one jump to its test, and from then on every tick lands
  // there, behind the slow locked instruction, which would otherwise never be seen.
  for (const auto& [next, target] : forward_jumps) {
    const auto loop = loop_ends.lower_bound(next);
    const bool enters_loop =
        loop != loop_ends.end() && loop->first < target && loop->second >= target;
    if (!enters_loop || !after_lock.contains(target)) begins_block_[target] = true;
  }
}

// A comparison with memory retires together with the branch after it, so the ticks of its stall
// land where that branch leads. Its index, if nothing else leads to `offset`.
std::optional<size_t> FunctionCode::comparison_before(size_t offset) const {
  const auto sole = std::lower_bound(sole_branches_.begin(), sole_branches_.end(),
                                     std::pair<uint32_t, uint32_t>(offset, 0));
  if (sole == sole_branches_.end() || sole->first != offset || begins_block_[starts_[sole->second]])
    return std::nullopt;
  const auto branch = decode(code_, starts_[sole->second], 0);
  if (!branch || branch->info.mnemonic == ZYDIS_MNEMONIC_LOOP ||
      branch->info.mnemonic == ZYDIS_MNEMONIC_LOOPE ||
      branch->info.mnemonic == ZYDIS_MNEMONIC_LOOPNE)
    return std::nullopt;
  const auto before = decode(code_, starts_[sole->second - 1], 0);
  const bool compares = before && (before->info.mnemonic == ZYDIS_MNEMONIC_CMP ||
                                   before->info.mnemonic == ZYDIS_MNEMONIC_TEST);
  return compares && (before->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
                      before->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY)
             ? std::optional<size_t>(sole->second - 1)
             : std::nullopt;
}

AccessPlan FunctionCode::plan(size_t offset, bool fell_through) const {
  using enum BlockModel::Interest;
  size_t index = std::lower_bound(starts_.begin(), starts_.end(), offset) - starts_.begin();
  if (index == starts_.size() || starts_[index] != offset) {
    AccessPlan ahead = plan_ahead(code_.subspan(std::min(offset, code_.size())));
    ahead.follows_unknown_code = true;
    return ahead;
  }
  const std::optional<size_t> comparison = fell_through ? std::nullopt : comparison_before(offset);
  // From here on it is the instruction after the last that is modelled; a branch changes no
  // register.
  if (comparison) index = *comparison + 1;
  const bool is_after_gap = std::binary_search(after_gaps_.begin(), after_gaps_.end(), offset);
  size_t first = index - (fell_through && index > 0 && !is_after_gap);
  while (index - first < kModelled && !begins_block_[starts_[first]]) --first;

  const auto current = decode(code_, offset, offset);
  const bool in_mid_run = !fell_through && current && repeats(current->info);
  BlockModel model(has_frame_pointer_);
  // A `rep` in mid-run has already changed its registers.
  for (size_t at = in_mid_run ? index : first; at < index; ++at) {
    const auto instruction = decode(code_, starts_[at], offset);
    if (!instruction) return {};
    const auto if_earlier = index - at <= kReported + 1 ? kNeighbour : kNone;
    model.add(*instruction, at + 1 == index ? kBlamed : if_earlier);
  }
  add_ahead(model, code_, offset, begins_block_);
  AccessPlan solved = model.solve();
  solved.follows_unknown_code = is_after_gap;
  return solved;
}

AccessPlan plan_ahead(Bytes code) {
  BlockModel model(false);
  add_ahead(model, code, 0, {});
  return model.solve();
}

}  // namespace amdmem::x86
