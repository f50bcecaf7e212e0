#include "symbols/dwarf/line_sequences.h"

#include <algorithm>

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {

// The state machine of DWARF 5, section 6.2, for addresses, files and lines.
class LineSequences::Program {
 public:
  explicit Program(ByteCursor unit) : rest_(unit) {
    uint64_t length = unit.u32();
    const bool is_64_bit = length == DWARF3_LENGTH_64_BIT;
    if (is_64_bit) length = unit.u64();
    rest_ = part_of(unit, length);
    const uint16_t version = rest_.u16();
    if (version >= 5) rest_.skip(2);  // address and segment sizes
    ByteCursor header = part_of(rest_, is_64_bit ? rest_.u64() : rest_.u32());
    step_ = header.u8();
    header.skip(version >= 4 ? 2 : 1);  // operations per instruction, and default_is_stmt
    line_base_ = header.read<int8_t>();
    line_range_ = std::max<uint8_t>(header.u8(), 1);
    operand_counts_ = header.take(header.u8() - 1);
  }

  // Its last row is its end. Empty after the last sequence.
  std::vector<Row> next_sequence() {
    std::vector<Row> rows;
    for (Row row; !rest_.empty();) {
      const uint8_t opcode = rest_.u8();
      if (opcode > operand_counts_.size()) {
        row.address += advance_of(opcode);
        row.line += line_base_ + special(opcode) % line_range_;
        rows.push_back(row);
      } else if (opcode == DW_LNS_copy) {
        rows.push_back(row);
      } else if (opcode != 0) {
        run_standard(opcode, row);
      } else if (ByteCursor extended = part_of(rest_, number()); !extended.empty()) {
        const uint8_t kind = extended.u8();
        if (kind == DW_LNE_set_address)
          row.address = extended.remaining() == 8 ? extended.u64() : extended.u32();
        if (kind != DW_LNE_end_sequence) continue;
        rows.push_back({row.address, 0, 0});
        return rows;
      }
    }
    return {};
  }

 private:
  static ByteCursor part_of(ByteCursor& whole, uint64_t size) {
    return {whole.take(size), "a line program", whole.swapped()};
  }

  uint64_t number(bool is_signed = false) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const uint8_t byte = rest_.u8();
      if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
      if (byte >= 0x80) continue;
      return is_signed && byte >= 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
  }

  [[nodiscard]] int special(uint8_t opcode) const {
    return opcode - 1 - static_cast<int>(operand_counts_.size());
  }
  [[nodiscard]] uint64_t advance_of(uint8_t opcode) const {
    return special(opcode) / line_range_ * step_;
  }

  void run_standard(uint8_t opcode, Row& row) {
    switch (opcode) {
      case DW_LNS_advance_pc:
        row.address += number() * step_;
        break;
      case DW_LNS_const_add_pc:
        row.address += advance_of(UINT8_MAX);
        break;
      case DW_LNS_fixed_advance_pc:
        row.address += rest_.u16();
        break;
      case DW_LNS_advance_line:
        row.line += number(true);
        break;
      case DW_LNS_set_file:
        row.file = number();
        break;
      default:
        for (int left = std::to_integer<int>(operand_counts_[opcode - 1]); left > 0; --left)
          number();
    }
  }

  ByteCursor rest_;
  uint64_t step_ = 1;
  int line_base_ = 0, line_range_ = 1;
  Bytes operand_counts_;  // of the standard opcodes, from 1
};

LineSequences::LineSequences(Die unit, Bytes section, bool swapped) : unit_(unit) {
  constexpr uint64_t kHighestTombstone = 1;
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  Dwarf_Addr lowest = 0;
  if (dwarf_getsrclines(unit.raw(), &lines, &count) != 0 ||
      dwarf_lineaddr(dwarf_onesrcline(lines, 0), &lowest) != 0 || lowest > kHighestTombstone)
    return;
  std::vector<std::vector<Row>> kept;
  try {
    ByteCursor rest(section, "a line program", swapped);
    rest.skip(unit.number(DW_AT_stmt_list).value_or(UINT64_MAX));
    Program program(rest);
    for (std::vector<Row> rows; !(rows = program.next_sequence()).empty();) {
      if (rows.front().address > kHighestTombstone) {
        kept.push_back(std::move(rows));
      } else {
        discarded_end_ = std::max(discarded_end_, rows.back().address + 1);
      }
    }
  } catch (const FormatError&) {
    // libdw read the same bytes, so they have changed since.
  }
  std::stable_sort(kept.begin(), kept.end(), [](const auto& a, const auto& b) {
    return a.front().address < b.front().address;
  });
  for (const std::vector<Row>& rows : kept) {
    if (rows.front().address >= discarded_end_) break;
    // A discarded function may end within this one, and hide the row that holds from there on.
    discarded_end_ = std::max(discarded_end_, rows.back().address);
    if (rows_.empty() || rows.front().address >= rows_.back().address)
      rows_.insert(rows_.end(), rows.begin(), rows.end());
  }
}

SourceLine LineSequences::line_at(uint64_t address) const {
  if (address >= discarded_end_) return unit_.line_at(address);
  const auto after = std::partition_point(rows_.begin(), rows_.end(),
                                          [&](const Row& row) { return row.address <= address; });
  Dwarf_Files* files = nullptr;
  if (after == rows_.begin() || after[-1].line == 0 ||
      dwarf_getsrcfiles(unit_.raw(), &files, nullptr) != 0)
    return {};
  return {unit_.absolute_path(dwarf_filesrc(files, after[-1].file, nullptr, nullptr)),
          static_cast<uint32_t>(after[-1].line)};
}

}  // namespace amdmem::symbols
