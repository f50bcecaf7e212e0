#include "amdmem/x86/loop.h"

#include "support/catch.h"

namespace amdmem::x86 {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kLoopStart = 0x1000;

// Closes `body` with a jump back to its start.
LoopAccess access_in_loop(std::string_view body, uint64_t offset) {
  const std::string code = std::string(body) + '\x75' + static_cast<char>(-body.size() - 2);
  return follow_access(flow::decode(bytes_of(code), kLoopStart), kLoopStart + offset).value();
}

TEST_CASE("a loop's code shows its stride") {
  // add (%rdi),%rax; add 8(%rdi),%rax; add $0x60,%rdi
  const LoopAccess pointer = access_in_loop("\x48\x03\x07\x48\x03\x47\x08\x48\x83\xc7\x60"sv, 0);
  CHECK((pointer.stride == 0x60 && !pointer.link));
  REQUIRE(pointer.siblings.size() == 2);
  CHECK(pointer.siblings[1].distance == 8);
  // add (%rdi,%rcx,8),%rax; dec %rcx
  CHECK(access_in_loop("\x48\x03\x04\xcf\x48\xff\xc9"sv, 0).stride == -8);
  // add (%rdi),%rax; add %rsi,%rdi
  CHECK_FALSE(access_in_loop("\x48\x03\x07\x48\x01\xf7"sv, 0).stride);
  // mov -8(%rbp),%rax; shl $7,%rax; mov (%rdi,%rax),%edx; addq $1,-8(%rbp)
  CHECK(access_in_loop("\x48\x8b\x45\xf8\x48\xc1\xe0\x07\x8b\x14\x07\x48\x83\x45\xf8\x01"sv, 8)
            .stride == 128);
}

TEST_CASE("a loop's code shows a chain of loads") {
  // add (%rdi),%rax; mov 8(%rdi),%rdi
  CHECK(access_in_loop("\x48\x03\x07\x48\x8b\x7f\x08"sv, 0).link == kLoopStart + 3);
  // mov -8(%rbp),%rax; mov (%rax),%rax; mov %rax,-8(%rbp)
  CHECK(access_in_loop("\x48\x8b\x45\xf8\x48\x8b\x00\x48\x89\x45\xf8"sv, 4).link == kLoopStart + 4);
  // mov (%rdi),%rdx; add (%rdx),%rax; add $8,%rdi: an array of pointers is no chain.
  const LoopAccess gather = access_in_loop("\x48\x8b\x17\x48\x03\x02\x48\x83\xc7\x08"sv, 3);
  CHECK((!gather.link && !gather.stride));
}

}  // namespace
}  // namespace amdmem::x86
