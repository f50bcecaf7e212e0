#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "amdmem/analysis/finding_report.h"

namespace amdmem::analysis {
namespace {

struct FunctionUse {
  AccessCounts counts;
  uint64_t writes = 0;
  std::vector<uint32_t> tids, writers;
};

std::map<std::string, FunctionUse> functions_on(const CacheLine& line) {
  std::map<std::string, FunctionUse> uses;
  for (const LineOffset& offset : line.offsets) {
    if (!offset.contended) continue;
    for (const CodeSite& site : offset.code) {
      const NamedInstruction& named = *site.instruction;
      FunctionUse& use =
          uses[named.function.empty() ? fmt::format("{:#x}", named.ip) : named.function];
      use.counts += site.counts;
      use.tids.insert(use.tids.end(), site.tids.begin(), site.tids.end());
      if (!site.writes) continue;
      use.writes += site.counts.accesses();
      use.writers.insert(use.writers.end(), site.tids.begin(), site.tids.end());
    }
  }
  return uses;
}

// A thread's own writes do not disturb it.
bool disturbs(const FunctionUse& writer, const FunctionUse& victim) {
  const auto is_another = [&](uint32_t tid) { return tid != writer.writers.front(); };
  return !writer.writers.empty() &&
         (std::any_of(writer.writers.begin(), writer.writers.end(), is_another) ||
          std::any_of(victim.tids.begin(), victim.tids.end(), is_another));
}

}  // namespace

std::vector<DisturbedFunction> disturbed_functions(const FindingReport& report) {
  std::map<std::string, DisturbedFunction> victims;
  std::map<std::string, std::map<std::string, DisturbedFunction::Writer>> writers_of;
  for (uint32_t index = 0; index < report.lines.size(); ++index) {
    const CacheLine& line = report.lines[index];
    const auto uses = functions_on(line);
    for (const auto& [name, use] : uses) {
      DisturbedFunction& victim = victims[name];
      victim.function = name;
      victim.counts += use.counts;
      victim.cost_percent +=
          line.cost_percent * (line.counts.latency > 0
                                   ? double(use.counts.latency) / double(line.counts.latency)
                                   : double(use.counts.accesses()) /
                                         double(std::max<uint64_t>(line.counts.accesses(), 1)));
      for (const auto& [writer_name, writer_use] : uses) {
        if (!disturbs(writer_use, use)) continue;
        DisturbedFunction::Writer& writer = writers_of[name][writer_name];
        writer.function = writer_name;
        writer.writes += writer_use.writes;
        writer.lines.push_back(index);
      }
    }
  }
  std::vector<DisturbedFunction> ranked;
  for (auto& [name, writers] : writers_of) {
    DisturbedFunction& victim = ranked.emplace_back(std::move(victims[name]));
    for (auto& entry : writers) victim.writers.push_back(std::move(entry.second));
    std::stable_sort(victim.writers.begin(), victim.writers.end(),
                     [](const auto& a, const auto& b) { return a.writes > b.writes; });
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.cost_percent > b.cost_percent; });
  return ranked;
}

}  // namespace amdmem::analysis
