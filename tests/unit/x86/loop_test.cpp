#include "amdmem/x86/loop.h"

#include "support/catch.h"

namespace amdmem::x86 {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kLoopStart = 0x1000;

// Closes `body` with a jump back to its start.
LoopAccess access_in_loop(std::string_view body, uint64_t offset) {
  const std::string code = std::string(body) + '\x75' + static_cast<char>(-body.size() - 2);
  return FunctionLoops(flow::decode(bytes_of(code), kLoopStart))
      .follow(kLoopStart + offset)
      .value();
}

TEST_CASE("a loop's code shows its stride") {
  // add (%rdi),%rax; add 8(%rdi),%rax; add $0x60,%rdi
  const LoopAccess pointer = access_in_loop("\x48\x03\x07\x48\x03\x47\x08\x48\x83\xc7\x60"sv, 0);
  CHECK((pointer.stride == 0x60 && pointer.links.empty()));
  REQUIRE(pointer.siblings.size() == 2);
  CHECK(pointer.siblings[1].distance == 8);
  // add (%rdi,%rcx,8),%rax; dec %rcx
  CHECK(access_in_loop("\x48\x03\x04\xcf\x48\xff\xc9"sv, 0).stride == -8);
  // add (%rdi),%rax; add %rsi,%rdi
  CHECK_FALSE(access_in_loop("\x48\x03\x07\x48\x01\xf7"sv, 0).stride);
  // mov %rsp,%rbp; mov -8(%rbp),%rax; shl $7,%rax; mov (%rdi,%rax),%edx; addq $1,-8(%rbp)
  CHECK(access_in_loop(
            "\x48\x89\xe5\x48\x8b\x45\xf8\x48\xc1\xe0\x07\x8b\x14\x07\x48\x83\x45\xf8\x01"sv, 11)
            .stride == 128);
}

TEST_CASE("a loop's code shows how often it runs") {
  // lea 0x200(%rdi),%rsi; top: add (%rdi),%rax; add $0x40,%rdi; cmp %rsi,%rdi; jne top
  const auto code =
      "\x48\x8d\xb7\x00\x02\x00\x00\x48\x03\x07\x48\x83\xc7\x40\x48\x39\xf7\x75\xf4"sv;
  CHECK(FunctionLoops(flow::decode(bytes_of(code), kLoopStart)).follow(kLoopStart + 7)->passes ==
        8);
  CHECK(access_in_loop(code.substr(7, 10), 0).passes == 0);
}

TEST_CASE("a loop's code shows a chain of loads") {
  // add (%rdi),%rax; mov 8(%rdi),%rdi
  CHECK(access_in_loop("\x48\x03\x07\x48\x8b\x7f\x08"sv, 0).links == std::vector{kLoopStart + 3});
  // mov -8(%rbp),%rax; mov (%rax),%rax; mov %rax,-8(%rbp)
  CHECK(access_in_loop("\x48\x8b\x45\xf8\x48\x8b\x00\x48\x89\x45\xf8"sv, 4).links ==
        std::vector{kLoopStart + 4});
  // mov (%rdi),%rdx; add (%rdx),%rax; add $8,%rdi: an array of pointers is no chain.
  const LoopAccess gather = access_in_loop("\x48\x8b\x17\x48\x03\x02\x48\x83\xc7\x08"sv, 3);
  CHECK((gather.links.empty() && !gather.stride && gather.pointer_load == kLoopStart));
}

TEST_CASE("an access behind a branch belongs to its loop, wherever it lies") {
  // top: cmpb $0,(%rdi); jne rare; next: add $0x80,%rdi; jne top; ret
  // rare: add 0x40(%rdi),%rax; jmp next
  const auto code =
      "\x80\x3f\x00\x75\x0a\x48\x81\xc7\x80\x00\x00\x00\x75\xf2\xc3\x48\x03\x47\x40\xeb\xf0"sv;
  const LoopAccess flag =
      FunctionLoops(flow::decode(bytes_of(code), kLoopStart)).follow(kLoopStart).value();
  CHECK(flag.stride == 0x80);
  REQUIRE(flag.siblings.size() == 2);
  CHECK(flag.siblings[1].distance == 0x40);
}

TEST_CASE("a loop's code tells tables, lists, trees and skip lists apart") {
  // imul %rsi,%rcx; and %rdx,%rcx; add (%rdi,%rcx,8),%rax
  CHECK(access_in_loop("\x48\x0f\xaf\xce\x48\x21\xd1\x48\x03\x04\xcf"sv, 7).is_hashed);
  // mov (%rsi),%ecx; add (%rdi,%rcx,8),%rax; add $4,%rsi
  const LoopAccess gather = access_in_loop("\x8b\x0e\x48\x03\x04\xcf\x48\x83\xc6\x04"sv, 2);
  CHECK((gather.is_indexed && !gather.is_hashed));
  // mov 8(%rdi),%rdi
  CHECK_FALSE(access_in_loop("\x48\x8b\x7f\x08"sv, 0).picks_link);
  // cmp (%rdi),%rsi; setg %al; movzbl %al,%eax; mov 8(%rdi,%rax,8),%rdi
  const LoopAccess tree =
      access_in_loop("\x48\x3b\x37\x0f\x9f\xc0\x0f\xb6\xc0\x48\x8b\x7c\xc7\x08"sv, 0);
  CHECK((tree.picks_link && !tree.descends_levels));
  // mov 8(%rdi,%rcx,8),%rdx; cmp (%rdx),%rsi; jl down; mov %rdx,%rdi; jmp end; down: dec %rcx; end:
  CHECK(access_in_loop("\x48\x8b\x54\xcf\x08\x48\x3b\x32\x7c\x05\x48\x89\xd7\xeb\x03\x48\xff\xc9"sv,
                       5)
            .descends_levels);
}

}  // namespace
}  // namespace amdmem::x86
