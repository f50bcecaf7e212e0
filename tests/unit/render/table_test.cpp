#include "amdmem/render/table.h"

#include "support/catch.h"

namespace amdmem::render {
namespace {

std::string printed(const Style& style) {
  Table table({{"Name"}, {"Count", Align::kRight}});
  table.add_row({"a_rather_long_function_name", "1234567"});
  table.add_row({"計数\x1b", {"8", Tone::kRed}});
  Output out;
  table.print(out, style);
  return out.text();
}

TEST_CASE("a table lines up by terminal columns, and spells out control characters") {
  CHECK(printed({}) ==
        "Name                           Count\n"
        "a_rather_long_function_name  1234567\n"
        "計数\\x1b                           8\n");
}

TEST_CASE("a narrow terminal clips names but never numbers") {
  CHECK(printed({.width = 20}) ==
        "Name           Count\n"
        "a_rather_..  1234567\n"
        "計数\\x1b           8\n");
}

TEST_CASE("clipping counts wide characters twice") {
  CHECK(clip("計数計数", 8) == "計数計数");
  CHECK(clip("計数計数", 7) == "計数..");
  CHECK(clip("abc", 0).empty());
}

}  // namespace
}  // namespace amdmem::render
