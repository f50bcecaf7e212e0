#include "amdmem/analysis/recording_facts.h"

#include <fmt/format.h>

#include <array>

#include "amdmem/base/text.h"

namespace amdmem::analysis {
namespace {

std::string sample_type_text(uint64_t bits) {
  static constexpr std::array kNames{"IP",
                                     "TID",
                                     "TIME",
                                     "ADDR",
                                     "READ",
                                     "CALLCHAIN",
                                     "ID",
                                     "CPU",
                                     "PERIOD",
                                     "STREAM_ID",
                                     "RAW",
                                     "BRANCH_STACK",
                                     "REGS_USER",
                                     "STACK_USER",
                                     "WEIGHT",
                                     "DATA_SRC",
                                     "IDENTIFIER",
                                     "TRANSACTION",
                                     "REGS_INTR",
                                     "PHYS_ADDR",
                                     "AUX",
                                     "CGROUP",
                                     "DATA_PAGE_SIZE",
                                     "CODE_PAGE_SIZE",
                                     "WEIGHT_STRUCT"};
  std::vector<std::string> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if (bit_field(bits, bit, 1) != 0) names.emplace_back(kNames[bit]);
  }
  return join(names, "|");
}

std::string seconds_text(uint64_t time) {
  return fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000);
}

void add_topology(const perfdata::Features& features, std::vector<Fact>& facts) {
  for (const auto& cpus : features.socket_siblings) {
    facts.push_back({"sibling sockets", format_ranges(cpus)});
  }
  for (const perfdata::NumaNode& node : features.numa_nodes) {
    facts.push_back({fmt::format("node{} meminfo", node.id),
                     fmt::format("total = {} kB, free = {} kB", node.total_kb, node.free_kb)});
    facts.push_back({fmt::format("node{} cpu list", node.id), format_ranges(node.cpus)});
  }
  for (const perfdata::Cache& cache : features.caches) {
    if (cache.level < 3) continue;
    facts.push_back({fmt::format("L{} {}", cache.level, cache.type),
                     fmt::format("{} [{}]", cache.size, format_ranges(cache.cpus))});
  }
  std::vector<std::string> pmus;
  for (const auto& [type, name] : features.pmu_names) {
    pmus.push_back(fmt::format("{} = {}", name, type));
  }
  facts.push_back({"pmu mappings", join(pmus, ", ")});
  for (const auto& [pmu, capabilities] : features.pmu_caps) {
    std::vector<std::string> items;
    for (const auto& [name, value] : capabilities) items.push_back(name + "=" + value);
    facts.push_back({pmu + " pmu capabilities", join(items, ", ")});
  }
}

}  // namespace

std::string attr_text(const perf_event_attr& attr) {
  std::string text =
      fmt::format("type = {}, size = {}, config = {:#x}, {} = {}, sample_type = {}", attr.type,
                  attr.size, attr.config, attr.freq ? "sample_freq" : "sample_period",
                  attr.sample_period, sample_type_text(attr.sample_type));
  const std::pair<const char*, uint64_t> settings[] = {
      {"config1", attr.config1},
      {"config2", attr.config2},
      {"read_format", attr.read_format},
      {"branch_sample_type", attr.branch_sample_type},
      {"inherit", +attr.inherit},
      {"exclude_user", +attr.exclude_user},
      {"exclude_kernel", +attr.exclude_kernel},
      {"precise_ip", +attr.precise_ip},
      {"mmap_data", +attr.mmap_data},
      {"use_clockid", +attr.use_clockid},
      {"sample_stack_user", attr.sample_stack_user},
  };
  for (const auto& [name, value] : settings) {
    if (value == 0) continue;
    text += value < 10 ? fmt::format(", {} = {}", name, value)
                       : fmt::format(", {} = {:#x}", name, value);
  }
  return text;
}

std::vector<Fact> header_facts(const perfdata::Recording& recording) {
  const perfdata::Features& features = recording.features();
  const auto number = [](uint64_t value, const char* unit = "") {
    return value == 0 ? "" : std::to_string(value) + unit;
  };
  std::vector<Fact> facts{
      {"file", recording.path()},
      {"hostname", features.hostname},
      {"os release", features.os_release},
      {"perf version", features.version},
      {"arch", features.arch},
      {"nrcpus online", number(features.cpus_online)},
      {"nrcpus avail", number(features.cpus_available)},
      {"cpudesc", features.cpu_description},
      {"cpuid", features.cpuid},
      {"total memory", number(features.total_memory_kb, " kB")},
      {"cmdline", join(features.command_line, " ")},
  };
  for (const perfdata::Event& event : recording.events()) {
    facts.push_back({"event", fmt::format("name = {}, {}", event.name, attr_text(event.attr))});
  }
  add_topology(features, facts);
  const perfdata::RecordTotals& totals = recording.totals();
  if (totals.last_time != 0) {
    facts.push_back({"time of first sample", seconds_text(totals.first_time)});
    facts.push_back({"time of last sample", seconds_text(totals.last_time)});
    facts.push_back({"sample duration",
                     fmt::format("{:.3f} ms", (totals.last_time - totals.first_time) / 1e6)});
  }
  facts.push_back({"lost samples", number(totals.lost)});
  facts.push_back({"unknown records skipped", number(totals.unknown_records)});
  facts.push_back({"unknown features skipped", number(totals.unknown_features)});
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

RecordCounts count_records(const perfdata::Recording& recording) {
  RecordCounts counts;
  uint64_t unknown = 0;
  for (const auto& [type, records] : recording.totals().by_type) {
    counts.total += records;
    const char* name = perfdata::record_type_name(type);
    name == nullptr ? void(unknown += records) : counts.by_type.push_back({name, records});
  }
  if (unknown > 0) counts.by_type.push_back({"UNKNOWN", unknown});
  for (const perfdata::Event& event : recording.events()) {
    if (event.sample_count > 0) counts.samples_by_event.push_back({event.name, event.sample_count});
  }
  return counts;
}

}  // namespace amdmem::analysis
