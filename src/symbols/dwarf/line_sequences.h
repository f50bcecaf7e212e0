#pragma once

#include "symbols/dwarf/die.h"

namespace amdmem::symbols {

// A linker leaves the lines of discarded functions at address 0 and up, where they overlap real
// code in a position-independent file. libdw sorts all rows together, so this reads the unit's
// line program again, and keeps them apart.
class LineSequences {
 public:
  // `section` is .debug_line. A unit that has nothing discarded is not read.
  LineSequences(Die unit, Bytes section, bool swapped);

  [[nodiscard]] SourceLine line_at(uint64_t address) const;

 private:
  struct Row {
    uint64_t address = 0, file = 1, line = 1;
  };
  class Program;

  Die unit_;
  uint64_t discarded_end_ = 0;  // libdw is right from here on
  std::vector<Row> rows_;       // of real code, by address; line 0 ends a sequence
};

}  // namespace amdmem::symbols
