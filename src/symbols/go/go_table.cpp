#include "symbols/go/go_table.h"

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {
namespace {

constexpr uint32_t kGo118 = 0xfffffff0, kGo120 = 0xfffffff1, kAbsent = UINT32_MAX;
// Offsets in the runtime's `_func`.
constexpr uint64_t kNameField = 4, kFileField = 20, kLineField = 24, kTableCountField = 28,
                   kUnitField = 32;
// Which of a function's tables of values, and which of its data, are about inlining.
constexpr uint64_t kInlineIndexTable = 2, kInlineTreeData = 3;
constexpr size_t kMaxInlined = 64;

ByteCursor go_cursor(Bytes table, uint64_t offset, bool swapped) {
  ByteCursor cursor(table, "Go's function table", swapped);
  cursor.skip(offset);
  return cursor;
}

std::string_view go_string(Bytes table, uint64_t offset) {
  const std::string_view rest = as_text(go_cursor(table, offset, false).rest());
  return rest.substr(0, rest.find('\0'));
}

uint32_t go_varint(ByteCursor& cursor) {
  uint32_t value = 0;
  for (unsigned shift = 0; shift < 32; shift += 7) {
    const uint8_t byte = cursor.u8();
    value |= uint32_t(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace

std::optional<GoTable> GoTable::open(const ElfFile& file) {
  const ElfSection* section = file.section(".gopclntab");
  if (section == nullptr) section = file.section(".data.rel.ro.gopclntab");
  if (section == nullptr) return std::nullopt;
  try {
    GoTable table(file);
    const Bytes all = file.contents(*section);
    ByteCursor header = go_cursor(all, 0, file.swapped());
    const uint32_t magic = header.u32();
    header.skip(2);
    table.quantum_ = header.u8();
    if ((magic != kGo118 && magic != kGo120) || header.u8() != sizeof(uint64_t))
      return std::nullopt;
    table.is_since_120_ = magic == kGo120;
    table.count_ = header.u64();
    header.u64();  // the count of files
    table.text_ = header.u64();
    for (Bytes* part :
         {&table.names_, &table.unit_files_, &table.files_, &table.values_, &table.functions_})
      *part = go_cursor(all, header.u64(), false).rest();
    table.read_module_data(*section);
    if (table.text_ == 0 || table.count_ >= table.functions_.size() / 8) return std::nullopt;
    return table;
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

// The runtime's `moduledata` has no symbol once stripped, but begins with the addresses of the
// table and of its names.
void GoTable::read_module_data(const ElfSection& table) {
  constexpr uint64_t kTextWord = 22;
  // Releases add fields before `gofunc`, so it is known by what it points at.
  constexpr uint64_t kFirstLikelyWord = 34, kLastLikelyWord = 52;
  const uint64_t names = table.address + table.size - names_.size();
  for (const char* name : {".go.module", ".noptrdata"}) {
    const ElfSection* section = file_->section(name);
    const Bytes data = section != nullptr ? file_->contents(*section) : Bytes();
    for (size_t at = 0; at + (kLastLikelyWord + 1) * 8 <= data.size(); at += 8) {
      const auto field = [&](uint64_t index) {
        return go_cursor(data, at + index * 8, file_->swapped()).u64();
      };
      if (field(0) != table.address || field(1) != names) continue;
      text_ = field(kTextWord);
      for (uint64_t index = kFirstLikelyWord; index <= kLastLikelyWord && function_data_ == 0;
           ++index) {
        if (has_inline_trees_at(field(index))) function_data_ = field(index);
      }
      return;
    }
  }
}

uint32_t GoTable::word(Bytes table, uint64_t offset) const {
  return go_cursor(table, offset, file_->swapped()).u32();
}

Bytes GoTable::function_record(uint64_t index) const {
  return go_cursor(functions_, word(functions_, index * 8 + 4), false).rest();
}

uint32_t GoTable::inline_tree_of(Bytes function) const {
  const uint64_t table_count = word(function, kTableCountField);
  const uint8_t data_count = go_cursor(function, tables_field() - 1, false).u8();
  return table_count > kInlineIndexTable && data_count > kInlineTreeData
             ? word(function, tables_field() + (table_count + kInlineTreeData) * 4)
             : kAbsent;
}

GoTable::InlinedCall GoTable::inlined_call(uint64_t tree, uint32_t index) const {
  const uint64_t size = is_since_120_ ? 16 : 20, name_field = is_since_120_ ? 4 : 12;
  const Bytes record = file_->bytes_of({tree + index * size, tree + (index + 1) * size});
  return {word(record, name_field), word(record, name_field + 4)};
}

// Each call has the start of a name, and is made from within its function.
bool GoTable::has_inline_trees_at(uint64_t address) const {
  constexpr int kEnoughTrees = 32;
  int trees = 0;
  try {
    for (uint64_t index = 0; index < count_ && trees < kEnoughTrees; ++index) {
      const uint32_t tree = inline_tree_of(function_record(index));
      if (tree == kAbsent) continue;
      const InlinedCall call = inlined_call(address + tree, 0);
      if (call.name == 0 || !go_string(names_, call.name - 1).empty() ||
          go_string(names_, call.name).empty() ||
          call.distance >= entry_of(index + 1) - entry_of(index))
        return false;
      ++trees;
    }
  } catch (const FormatError&) {
    return false;
  }
  return trees > 0;
}

uint64_t GoTable::entry_of(uint64_t index) const { return text_ + word(functions_, index * 8); }

// A table is pairs of a change in the value, and how much code the value then holds for.
int32_t GoTable::value_at(uint32_t table, uint64_t distance) const {
  if (table == 0) return -1;
  ByteCursor cursor = go_cursor(values_, table, false);
  uint32_t value = kAbsent;
  for (uint64_t end = 0; end <= distance;) {
    const uint32_t change = go_varint(cursor);
    if (change == 0 && end > 0) return -1;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    end += uint64_t{go_varint(cursor)} * quantum_;
  }
  return static_cast<int32_t>(value);
}

std::vector<GoTable::Function> GoTable::functions() const {
  std::vector<Function> found;
  try {
    for (uint64_t index = 0; index < count_; ++index) {
      const uint64_t function = word(functions_, index * 8 + 4);
      const AddressRange code{entry_of(index), entry_of(index + 1)};
      if (code.start < code.end)
        found.push_back({code, go_string(names_, word(functions_, function + kNameField))});
    }
  } catch (const FormatError&) {
    found.clear();
  }
  return found;
}

std::vector<GoTable::Frame> GoTable::frames_at(uint64_t address) const {
  if (address < entry_of(0) || address >= entry_of(count_)) return {};
  uint64_t index = 0;
  for (uint64_t end = count_; end - index > 1;) {
    const uint64_t middle = index + (end - index) / 2;
    (entry_of(middle) <= address ? index : end) = middle;
  }
  try {
    const Bytes function = function_record(index);
    const uint32_t tree = function_data_ != 0 ? inline_tree_of(function) : kAbsent;
    std::vector<Frame> frames;
    for (uint64_t distance = address - entry_of(index); frames.size() < kMaxInlined;) {
      const int32_t file = value_at(word(function, kFileField), distance);
      const int32_t line = value_at(word(function, kLineField), distance);
      if (file < 0 || line < 0) break;
      const uint32_t path = word(unit_files_, (uint64_t{word(function, kUnitField)} + file) * 4);
      Frame frame{go_string(names_, word(function, kNameField)), go_string(files_, path),
                  uint32_t(line)};
      const int32_t call =
          tree == kAbsent
              ? -1
              : value_at(word(function, tables_field() + kInlineIndexTable * 4), distance);
      if (call >= 0) {
        const InlinedCall inlined = inlined_call(function_data_ + tree, call);
        frame.function = go_string(names_, inlined.name);
        distance = inlined.distance;
      }
      frames.push_back(frame);
      if (call < 0) return frames;
    }
  } catch (const FormatError&) {
    // No frame is better than a wrong one.
  }
  return {};
}

}  // namespace amdmem::symbols
