#include "amdmem/x86/jump_tables.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <set>

namespace amdmem::x86 {
namespace {

// The addresses that a function names, if it has an indirect jump.
std::set<uint64_t> possible_tables(Bytes function, uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::set<uint64_t> named;
  bool jumps_indirectly = false;
  ZydisDecodedInstruction info;
  for (size_t offset = 0; offset < function.size();) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, function.data() + offset,
                                                    function.size() - offset, &info))) {
      ++offset;
      continue;
    }
    offset += info.length;
    if (info.meta.category == ZYDIS_CATEGORY_UNCOND_BR && !info.raw.imm[0].is_relative)
      jumps_indirectly = true;
    // Without a base register, a displacement is an address.
    if (info.raw.disp.size != 32 || info.raw.modrm.mod != 0) continue;
    const bool is_relative = (info.attributes & ZYDIS_ATTRIB_HAS_SIB) == 0;
    named.insert((is_relative ? address + offset : 0) + info.raw.disp.value);
  }
  return jumps_indirectly ? named : std::set<uint64_t>();
}

}  // namespace

std::vector<size_t> jump_table_targets(Bytes function, uint64_t address, const ReadProgram& read) {
  // Some entries lead to the function's cold part, which lies elsewhere.
  constexpr size_t kLargestTable = 1 << 15, kMostStrays = 64;
  std::set<size_t> targets;
  const std::set<uint64_t> tables = possible_tables(function, address);
  for (const uint64_t table : tables) {
    // Read from the wrong start, the next table's offsets would lead anywhere.
    const auto next = tables.upper_bound(table);
    const Bytes entries =
        read(table,
             std::min<uint64_t>(next != tables.end() ? *next - table : UINT64_MAX, kLargestTable));
    // An entry is an offset from the table, or an address.
    for (const size_t size : {4, 8}) {
      for (size_t at = 0, strays = 0; at + size <= entries.size() && strays < kMostStrays;
           at += size) {
        const uint64_t target =
            size == 4 ? table + load<int32_t>(&entries[at]) : load<uint64_t>(&entries[at]);
        strays = target - address < function.size() ? 0 : strays + 1;
        if (strays == 0) targets.insert(target - address);
      }
    }
  }
  return {targets.begin(), targets.end()};
}

}  // namespace amdmem::x86
