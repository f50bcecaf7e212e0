#include "amdmem/x86/access_plan.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/x86/jump_tables.h"
#include "support/catch.h"

using namespace amdmem;

namespace {

// Register N holds (N + 1) << 12, except that rbp is 0x20 above rsp (0x5000). Every word of the
// stack holds 0x77000. "|" marks the interrupt, which is at 0x400000.
std::string accesses_in(std::string_view hex) {
  std::vector<std::byte> code;
  size_t interrupt = 0;
  for (const std::string_view word : split(hex, ' ')) {
    if (word == "|") interrupt = code.size();
    for (size_t at = 0; at + 1 < word.size(); at += 2) {
      code.push_back(
          static_cast<std::byte>(*parse_unsigned(fmt::format("0x{}", word.substr(at, 2)))));
    }
  }
  const std::vector<uint64_t> stack(8, 0x77000);
  x86::MachineState state{.ip = 0x400000, .stack = std::as_bytes(std::span(stack))};
  for (size_t number = 0; number < 16; ++number) state.registers[number] = (number + 1) << 12;
  state.registers[5] = 0x5020;

  std::vector<x86::Access> accesses;
  x86::FunctionCode(code).plan_at(interrupt).resolve(state, accesses);
  std::vector<std::string> texts;
  for (const x86::Access& one : accesses) {
    texts.push_back(fmt::format("{}{}{}{}{}@{}", one.blamed ? "*" : "", one.locked ? "lock " : "",
                                one.load ? "r" : "", one.store ? "w" : "", one.width,
                                one.known ? fmt::format("{:x}", one.address) : "?"));
  }
  return join(texts, " ");
}

}  // namespace

TEST_CASE("the instruction before the interrupt is blamed") {
  CHECK(accesses_in("f048830701 | c3") == "*lock rw8@8000");  // lock addq $1,(%rdi)
  CHECK(accesses_in("8707 | c3") == "*lock rw4@8000");        // xchg %eax,(%rdi)
  CHECK(accesses_in("88448b08 | c3") == "*w1@c008");          // mov %al,8(%rbx,%rcx,4)
  CHECK(accesses_in("c5fd1007 | c3") == "*r32@8000");         // vmovupd (%rdi),%ymm0
  CHECK(accesses_in("8b0510000000 | c3") == "*r4@400010");    // mov 0x10(%rip),%eax
  CHECK(accesses_in("50 | c3") == "*w8@5000");                // push %rax
  CHECK(accesses_in("58 | c3") == "*r8@4ff8");                // pop %rax
}

TEST_CASE("a comparison is blamed where its branch alone leads") {
  CHECK(accesses_in("3937 7501 | c3 c3") == "*r4@8000");  // cmp %esi,(%rdi); jne
  CHECK(accesses_in("3937 7501 c3 | c3") == "*r4@8000");
  CHECK(accesses_in("eb02 90 | c3 3937 75fb c3") == "*r4@8000");  // backwards, past padding
  CHECK(accesses_in("3937 7501 90 | c3").empty());
  CHECK(accesses_in("7405 3937 7501 c3 | c3").empty());
}

TEST_CASE("what is no access is not reported") {
  CHECK(accesses_in("488d4708 | c3").empty());    // lea
  CHECK(accesses_in("0f1f440000 | c3").empty());  // nopl
  CHECK(accesses_in("0f180f | c3").empty());      // prefetcht0
  CHECK(accesses_in("0f0d0f | c3").empty());      // prefetchw
  CHECK(accesses_in("0000 | 0000 c3").empty());   // zeroed memory
  CHECK(accesses_in("0fae3f | c3").empty());      // clflush
}

TEST_CASE("a hidden address is never guessed") {
  CHECK(accesses_in("488b00 | c3") == "*r8@?");              // mov (%rax),%rax
  CHECK(accesses_in("64488b042528000000 | c3") == "*r8@?");  // mov %fs:0x28,%rax
  CHECK(accesses_in("8a00 | c3") == "*r1@?");                // mov (%rax),%al
  CHECK(accesses_in("480fab07 | c3") == "*rw8@?");           // bts %rax,(%rdi)
  CHECK(accesses_in("62f27d49900c87 | c3") == "*r0@?");      // vpgatherdd (%rdi,%zmm0,4),%zmm1{%k1}
  CHECK(accesses_in("48ab | c3") == "*w8@?");                // stosq
  CHECK(accesses_in("8b0c87 ffc0 | c3") == "r4@?");          // inc %eax loses the top of rax
  CHECK(accesses_in("| 488b00 488b08 c3") == "r8@1000 r8@?");
  CHECK(accesses_in("| 48f7e1 8b0a c3") == "r4@?");  // mul writes rdx
}

TEST_CASE("a masked access has its address, and no width") {
  CHECK(accesses_in("62f1fe496f07 | c3") == "*r0@8000");  // vmovdqu64 (%rdi),%zmm0{%k1}
  CHECK(accesses_in("62e17f297f00 | c3") == "*w0@1000");  // memset's vmovdqu8 %ymm16,(%rax){%k1}
  CHECK(accesses_in("c4e2752e07 | c3") == "*w0@8000");    // vmaskmovps %ymm0,%ymm1,(%rdi)
}

TEST_CASE("an unknown instruction hides only what lies close after it") {
  const std::string apx = "d55801c8 ", locked = "f0ff07 | c3";  // add %r17,%r16; lock incl (%rdi)
  const std::string nops = "90909090 90909090 90909090 90909090 ";
  CHECK(accesses_in(locked + " " + apx) == "*lock rw4@8000");
  CHECK(accesses_in(apx + nops + locked) == "*lock rw4@8000");
  CHECK(accesses_in("7404 " + apx + locked) == "*lock rw4@8000");  // a jump shows where it ends
  CHECK(accesses_in(apx + "f0ff07 | " + nops + "75eb c3") == "*lock rw4@8000");  // or one back
  CHECK(accesses_in(apx + locked).empty());

  const std::string code("\x74\x04\xd5\x58\x01\xc8\x90\xc3");
  const x86::FunctionCode function(bytes_of(code));
  CHECK(function.plan_at(6).follows_unknown_code);
  CHECK_FALSE(function.plan_at(7).follows_unknown_code);
}

TEST_CASE("registers are followed both ways") {
  CHECK(accesses_in("8b07 4883c708 | c3") == "r4@7ff8");   // add $8,%rdi
  CHECK(accesses_in("8b07 4829f7 | c3") == "r4@f000");     // sub %rsi,%rdi
  CHECK(accesses_in("4889f8 488b00 | c3") == "*r8@8000");  // mov %rdi,%rax
  CHECK(accesses_in("| 488d4710 8908 c3") == "w4@8010");   // lea 0x10(%rdi),%rax
}

TEST_CASE("unoptimised code gives up its addresses through the frame") {
  const std::string prologue = "55 4889e5 4883ec20 ";  // ends with sub $0x20,%rsp
  // mov -8(%rbp),%rax; mov (%rax),%rax
  CHECK(accesses_in(prologue + "488b45f8 488b00 | c3") == "*r8@77000 r8@5018");
  // Below rsp, the slot is not in the sample.
  CHECK(accesses_in(prologue + "488b45d0 488b00 | c3") == "*r8@? r8@4ff0");
  // But loading it again tells what it held.
  CHECK(accesses_in(prologue + "488b45d0 488b00 488b45d0 | c3") == "*r8@4ff0 r8@1000 r8@4ff0");
  // Unless a store may have changed it.
  CHECK(accesses_in(prologue + "488b45f8 488b00 48890f | c3") == "*w8@8000 r8@? r8@5018");
}

TEST_CASE("a loop that is entered at its test blames the locked instruction before that") {
  // jmp test; lock incl (%rdi); test: mov (%rsi),%eax; jne back
  CHECK(accesses_in("eb03 f0ff07 | 8b06 75f9 c3") == accesses_in("f0ff07 | 8b06 c3"));
  // The two arms of an if meet here, and either may have run.
  CHECK(accesses_in("7402 eb03 f0ff07 | 8b06 c3") == accesses_in("| 8b06 c3"));
}

TEST_CASE("a block ends at branches and at their targets") {
  CHECK(accesses_in("8b07 | 890e 75fc 890a c3") == "w4@7000");
  CHECK(accesses_in("8b07 e800010000 | 890e c3") == "w4@7000");
  CHECK(accesses_in("8b07 | f3aa c3") == "*w1@8000");  // rep stosb, in mid-run
}

TEST_CASE("a case that a jump table leads to begins a block, even if another falls into it") {
  using namespace std::string_view_literals;
  constexpr uint64_t kFunction = 0x1000, kTable = 0x2000;
  // Each is followed by: mov %eax,(%rsi); mov %eax,(%rdi); ret.
  const std::pair<std::string_view, std::string_view> jumps[] = {
      // lea table(%rip),%rdx; jmp *%rax
      {"\x48\x8d\x15\xf9\x0f\0\0\xff\xe0"sv, "\x09\xf0\xff\xff\0\0\0\0\x0b\xf0\xff\xff"sv},
      // xchg %ax,%ax; jmp *table(,%rax,8)
      {"\x66\x90\xff\x24\xc5\0\x20\0\0"sv, "\x09\x10\0\0\0\0\0\0\x0b\x10\0\0\0\0\0\0"sv}};
  for (const auto& jump : jumps) {
    const std::string code = std::string(jump.first) + "\x89\x06\x89\x07\xc3";
    const std::vector<size_t> targets =
        x86::jump_table_targets(bytes_of(code), kFunction, [&](uint64_t address, uint64_t) {
          return address == kTable ? bytes_of(jump.second) : Bytes();
        });
    CHECK(targets == std::vector<size_t>{9, 11});
    const auto blames = [&](const std::vector<size_t>& entries) {
      std::vector<x86::Access> accesses;
      x86::FunctionCode(bytes_of(code), entries).plan_at(11).resolve({}, accesses);
      return !accesses.empty() && accesses[0].blamed;
    };
    CHECK((blames({}) && !blames(targets)));
  }
}
