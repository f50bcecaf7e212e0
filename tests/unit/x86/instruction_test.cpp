#include "amdmem/x86/instruction.h"

#include <random>
#include <set>
#include <string>

#include "support/catch.h"

using namespace amdmem;
using namespace std::string_view_literals;

TEST_CASE("an instruction's own accesses") {
  const auto update = x86::accesses_of(bytes_of("\xf0\x83\x47\x04\x01"sv));  // lock addl
  REQUIRE(update.size() == 1);
  CHECK((update[0].load && update[0].store && update[0].locked && update[0].width == 4));

  const auto push = x86::accesses_of(bytes_of("\xff\x37"sv));  // push (%rdi)
  REQUIRE(push.size() == 2);
  CHECK((push[0].load != push[0].store && push[0].load != push[1].load));

  CHECK(x86::accesses_of(bytes_of("\xf3\xaa"sv)).at(0).width == 0);  // rep stosb
  CHECK(x86::accesses_of(bytes_of("\x48\x8d\x47\x08"sv)).empty());   // lea
  CHECK(x86::accesses_of(bytes_of("\xf0\x83"sv)).empty());           // cut short
}

TEST_CASE("decoding from an arbitrary byte starts only at a true instruction") {
  // Each begins with these bytes, and ends in so many random ones.
  const std::pair<std::string_view, int> forms[] = {
      {"\x48\xb8", 8}, {"\xb9", 4}, {"\x48\x8b\x87", 4}, {"\x48\xc7\x47", 5},
      {"\x50", 0},     {"\x75", 1}, {"\xf0\x83\x47", 2}, {"\x31\xc0", 0}};
  std::mt19937 random(1);
  std::string code;
  std::set<size_t> starts;
  while (code.size() < 4000) {
    starts.insert(code.size());
    const auto& form = forms[random() % std::size(forms)];
    code += form.first;
    for (int count = 0; count < form.second; ++count) code += static_cast<char>(random());
  }
  constexpr size_t kBefore = 200;
  size_t wrong = 0, far_enough = 0, tried = 0;
  for (const size_t start : starts) {
    if (start < kBefore) continue;
    const Bytes window = bytes_of(code).subspan(start - kBefore).first(kBefore + 1);
    const size_t first = x86::instructions_around(window, kBefore).first;
    wrong += !starts.contains(start - kBefore + first);
    far_enough += first < kBefore / 2;
    ++tried;
  }
  CHECK(wrong == 0);
  CHECK(far_enough > tried * 9 / 10);
}
