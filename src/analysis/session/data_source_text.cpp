#include "amdmem/analysis/data_source_text.h"

#include <fmt/format.h>

#include <array>
#include <initializer_list>

namespace amdmem::analysis {
namespace {

using perfdata::DataSource;

// Names go by bit, lowest first; an empty one hides its bit.
std::string bit_names(uint32_t bits, std::initializer_list<std::string_view> names,
                      std::string_view separator = " or ") {
  std::string text;
  for (const std::string_view name : names) {
    if ((bits & 1) != 0 && !name.empty()) text.append(text.empty() ? "" : separator).append(name);
    bits >>= 1;
  }
  return text;
}

std::string or_not_available(std::string text) { return text.empty() ? "N/A" : std::move(text); }

std::string numbered_level(DataSource source) {
  static constexpr std::array<std::string_view, 15> kLevels{
      "",    "L1",  "L2",        "L3",      "L4",  "L2 MHB", "Memory-side Cache", "L0", "Uncached",
      "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"};
  static constexpr std::array<std::string_view, 8> kHops{
      "", "core, same node ", "node, same socket ", "socket, same board ", "board "};
  return fmt::format("{}{}{}", source.remote() ? "Remote " : "", kHops[source.hops()],
                     kLevels[source.level_number()]);
}

}  // namespace

std::string op_text(DataSource source) {
  // The lowest bit wins, so an op that loads and stores is a load.
  const uint32_t lowest = source.op() & -source.op();
  return lowest == 0 ? "No" : bit_names(lowest, {"N/A", "LOAD", "STORE", "PFETCH", "EXEC"});
}

std::string level_text(DataSource source) {
  const bool numbered = source.level_number() != 0 && source.level_number() != PERF_MEM_LVLNUM_NA;
  const std::string level =
      numbered ? numbered_level(source)
               : bit_names(source.level(),
                           {"", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM",
                            "Remote RAM (1 hop)", "Remote RAM (2 hops)", "Remote Cache (1 hop)",
                            "Remote Cache (2 hops)", "I/O", "Uncached"});
  if (level.empty()) return "N/A";
  if ((source.level() & PERF_MEM_LVL_HIT) != 0) return level + " hit";
  return (source.level() & PERF_MEM_LVL_MISS) != 0 ? level + " miss" : level;
}

std::string snoop_text(DataSource source) {
  return or_not_available(bit_names(source.snoop() | source.snoop_extension() << 5,
                                    {"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"}));
}

std::string tlb_text(DataSource source) {
  return or_not_available(bit_names(source.tlb(), {"N/A", "", "", "L1", "L2", "Walker", "Fault"})) +
         bit_names(source.tlb(), {"", " hit", " miss"}, "");
}

std::string lock_text(DataSource source) {
  if ((source.lock() & PERF_MEM_LOCK_NA) != 0) return "N/A";
  return source.is_locked() ? "Yes" : "No";
}

std::string blocked_text(DataSource source) {
  if ((source.blocked() & PERF_MEM_BLK_NA) != 0) return "N/A";
  return or_not_available(bit_names(source.blocked(), {"", "Data", "Addr"}, " "));
}

std::string data_source_text(DataSource source) {
  return fmt::format("|OP {}|LVL {}|SNP {}|TLB {}|LCK {}|BLK  {}", op_text(source),
                     level_text(source), snoop_text(source), tlb_text(source), lock_text(source),
                     blocked_text(source));
}

std::string page_size_text(uint64_t bytes) {
  if (bytes == 0) return "N/A";
  size_t unit = 0;
  for (; bytes / 1024 > 1 && unit < 3; ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, "BKMG"[unit]);
}

}  // namespace amdmem::analysis
