#include "symbols/elf/demangle.h"

#include "support/catch.h"

namespace amdmem::symbols {

TEST_CASE("C++ names, and Rust's of both schemes, are demangled") {
  CHECK(demangle("_ZN4Pool4takeEi@@V1", Parameters::kShown) == "Pool::take(int)");
  CHECK(demangle("_ZN4Pool4takeEi", Parameters::kLeftOut) == "Pool::take");
  CHECK(demangle("_ZN6gauges14Dial$LT$u8$GT$4Zero17h0123456789abcdefE", Parameters::kShown) ==
        "gauges::Dial<u8>::Zero");
  CHECK(demangle("_RNvNtCs9zAZ0a_6gauges4Dial5zero9", Parameters::kShown) == "gauges::Dial::zero9");
  CHECK(demangle("_Zombie", Parameters::kShown) == "_Zombie");
}

}  // namespace amdmem::symbols
