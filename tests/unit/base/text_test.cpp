#include "amdmem/base/text.h"

#include "support/catch.h"

namespace amdmem {

TEST_CASE("printable spells out what a terminal would act on") {
  auto [input, shown] = GENERATE(table<std::string, std::string>({
      {"plain<T>::name", "plain<T>::name"},
      {"größe 名", "größe 名"},
      {"operator\"\" \\d", "operator\"\" \\d"},
      {"\x1b[2J\n", "\\x1b[2J\\n"},
      {"\xc2\x9b", "\\x9b"},
      {"a\xff", "a\\xff"},
      {"a\xe2\x82", "a\\xe2\\x82"},
      {"\xe2\x1b[m", "\\xe2\\x1b[m"},
      {"\xf0", "\\xf0"},
  }));
  CHECK(printable(input) == shown);
}

TEST_CASE("CPU lists read back as written") {
  CHECK(parse_cpu_list("8,0-3,2") == std::vector<uint32_t>{0, 1, 2, 3, 8});
  CHECK(format_ranges({0, 1, 2, 3, 8}) == "0-3,8");
  for (const char* bad : {"3-1", "a", "1-", "-1", "0-99999999"}) CHECK_FALSE(parse_cpu_list(bad));
}

TEST_CASE("lists read as prose") {
  CHECK(join_as_prose({"a"}) == "a");
  CHECK(join_as_prose({"a", "b", "c"}) == "a, b and c");
  CHECK(join_as_prose({"a", "b", "c", "d"}, 2) == "a, b and 2 more");
  CHECK(wrap("one two three", 7) == std::vector<std::string>{"one two", "three"});
}

}  // namespace amdmem
