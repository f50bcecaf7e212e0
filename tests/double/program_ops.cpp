#include "double.h"

#if defined(__x86_64__)
#include <Zydis/Zydis.h>
#include <sys/uio.h>

#include <array>
#include <map>
#include <random>
#include <set>
#include <span>

// IBS tags one op among those in flight. Here that is one of the instructions that follow a
// timer's interrupt, where loops are taken to go round.
namespace kernel_double {
namespace {

constexpr size_t kInFlight = 12;

// An address is base + index * scale + constant, with registers by their place in a sample.
struct Candidate {
  Op op;
  int base = -1, index = -1;
  uint64_t scale = 0, constant = 0;
};

// -1 for any other register.
int place_of(ZydisRegister name) {
  constexpr int kPlaces[] = {0, 2, 3, 1, 7, 6, 4, 5, 12, 13, 14, 15, 16, 17, 18, 19};
  const int number =
      ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
  return number >= 0 && number < 16 ? kPlaces[number] : -1;
}

// One whose address cannot be told from the interrupt's registers passes for no memory op.
Candidate candidate_of(uint64_t ip, const ZydisDecodedInstruction& info,
                       std::span<const ZydisDecodedOperand> operands,
                       const std::set<int>& changed) {
  for (const ZydisDecodedOperand& operand : operands.first(info.operand_count_visible)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM ||
        operand.mem.segment == ZYDIS_REGISTER_FS || info.mnemonic == ZYDIS_MNEMONIC_NOP) {
      continue;
    }
    const uint64_t from = operand.mem.base == ZYDIS_REGISTER_RIP ? ip + info.length : 0;
    const Candidate found{{.load = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                           .store = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                           .locked = (info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                                     info.mnemonic == ZYDIS_MNEMONIC_XCHG,
                           .width = operand.size / 8U,
                           .ip = ip},
                          place_of(operand.mem.base),
                          place_of(operand.mem.index),
                          operand.mem.scale,
                          from + operand.mem.disp.value};
    if (!changed.contains(found.base) && !changed.contains(found.index)) return found;
  }
  return {{.ip = ip}};
}

std::vector<Candidate> candidates_from(uint32_t pid, uint64_t ip) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Candidate> found;
  std::set<int> changed;
  while (found.size() < kInFlight) {
    std::array<char, ZYDIS_MAX_INSTRUCTION_LENGTH> code{};
    const iovec ours{code.data(), code.size()}, theirs{reinterpret_cast<void*>(ip), code.size()};
    const ssize_t size = ::process_vm_readv(static_cast<pid_t>(pid), &ours, 1, &theirs, 1, 0);
    ZydisDecodedInstruction info;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    if (size <= 0 || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), size, &info,
                                                          operands.data()))) {
      break;
    }
    found.push_back(candidate_of(ip, info, operands, changed));
    for (const ZydisDecodedOperand& operand : std::span(operands).first(info.operand_count)) {
      const bool writes = operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
      if (writes && place_of(operand.reg.value) >= 0) changed.insert(place_of(operand.reg.value));
    }
    ip += info.length;
    const int64_t jump = info.raw.imm[0].is_relative ? info.raw.imm[0].value.s : 0;
    const bool always_jumps = info.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
    // Beyond a change to the stack, the interrupt's call chain would be another frame's.
    if (changed.contains(place_of(ZYDIS_REGISTER_RSP)) || (always_jumps && jump == 0)) break;
    if (always_jumps || jump < 0) ip += jump;
  }
  return found;
}

}  // namespace

Op op_of_program(uint32_t pid, const uint64_t* registers) {
  // Never destroyed, since the pump outlives main.
  static auto& known = *new std::map<std::pair<uint32_t, uint64_t>, std::vector<Candidate>>;
  static std::minstd_rand chance;
  const auto [entry, is_new] = known.try_emplace({pid, registers[kIpRegister]});
  if (is_new) entry->second = candidates_from(pid, registers[kIpRegister]);
  if (entry->second.empty()) return {};
  const Candidate& chosen = entry->second[chance() % entry->second.size()];
  Op op = chosen.op;
  op.address = (chosen.base >= 0 ? registers[chosen.base] : 0) + chosen.constant +
               (chosen.index >= 0 ? registers[chosen.index] * chosen.scale : 0);
  return op;
}

}  // namespace kernel_double
#else
kernel_double::Op kernel_double::op_of_program(uint32_t /*pid*/, const uint64_t* /*registers*/) {
  return {};
}
#endif
