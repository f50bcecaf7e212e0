#pragma once

#include <string>

#include "amdmem/base/bytes.h"

// x86-64 code, reduced to how it moves addresses about. Builds without the x86 decoder get no
// steps.
namespace amdmem::x86::flow {

// General registers, numbered as in DWARF; r8 to r15 follow.
enum Register : uint8_t {
  kRax,
  kRdx,
  kRcx,
  kRbx,
  kRsi,
  kRdi,
  kRbp,
  kRsp,
  kRegisterCount = 16,
  kNoRegister
};

struct Operand {
  enum class Kind : uint8_t { kOther, kRegister, kMemory, kImmediate };

  Kind kind = Kind::kOther;    // also for memory in the fs or gs segment
  uint8_t base = kNoRegister;  // or the register itself
  uint8_t index = kNoRegister, scale = 0;
  bool rip_relative = false;  // `value` is then the address
  uint16_t size = 0;
  uint64_t value = 0;  // displacement or immediate, sign-extended
};

enum class Effect : uint8_t {
  kOther,
  kNothing,
  kMove,  // with or without widening
  kMoveIf,
  kExchange,
  kLoadAddress,
  kAdd,
  kSubtract,
  kMultiply,  // destination = source * factor; shifts too
  kMask,
  kPush,
  kPop,
  kLeave,
  kCall,
  kJump,
  kJumpIf,
  kReturn,
  kTrap,
  kPrefetch,
  kUnknown,  // bytes that cannot be decoded, which may change any register but rsp
};

struct Step {
  uint64_t address = 0;
  uint32_t length = 0;
  Effect effect = Effect::kOther;
  bool divides = false;  // or takes a root, which is as slow
  bool narrows = false;  // a number to a range: by a mask, a shift or a division
  bool reads_memory = false, writes_memory = false;
  uint16_t read_registers = 0, written_registers = 0;  // a bit each
  Operand destination, source;
  Operand memory;  // the operand that is read or written, if there is exactly one
  uint64_t factor = 0;
  uint64_t target = 0;  // of a direct call or jump
};

// Goes on after bytes that are no instruction, where it is sure of the next one.
std::vector<Step> decode(Bytes code, uint64_t address);

// The first instruction in AT&T syntax, as perf and objdump show it; empty if there is none.
std::string disassemble(Bytes code, uint64_t address);

}  // namespace amdmem::x86::flow
