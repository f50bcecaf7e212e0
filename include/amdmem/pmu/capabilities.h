#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace amdmem::pmu {

// The bits of config, config1 or config2 that a file in sysfs's format/ names.
struct FormatField {
  unsigned word = 0;
  uint64_t mask = 0;
};
// "config1:0-11,16"; nothing if malformed.
std::optional<FormatField> parse_format_field(std::string_view text);

struct Pmu {
  std::string name;
  uint32_t type = 0;
  std::map<std::string, FormatField> formats;
  std::map<std::string, std::string> caps, events;

  [[nodiscard]] bool has(const std::string& term) const { return formats.contains(term); }
  // Throws UsageError if there is no such term, or the value does not fit.
  void set(perf_event_attr& attr, const std::string& term, uint64_t value) const;
  // 0 if there is no such term.
  [[nodiscard]] uint64_t get(const perf_event_attr& attr, const std::string& term) const;
};

std::vector<std::string> pmu_names();
std::optional<Pmu> read_pmu(const std::string& name);

struct CpuModel {
  std::string vendor, name;
  unsigned family = 0, model = 0, stepping = 0, megahertz = 0;
  bool has_ibs_flag = false, is_virtual = false;

  [[nodiscard]] bool is_amd() const { return vendor == "AuthenticAMD"; }
  // 0 if not Zen.
  [[nodiscard]] unsigned zen_generation() const;
  [[nodiscard]] bool reports_hitm() const { return zen_generation() != 3; }
  // Some registers cannot be trusted for prefetches and for misses that get no buffer.
  [[nodiscard]] bool has_erratum_1293() const { return family == 0x19 && model <= 0xf; }
};
// From the text of /proc/cpuinfo.
CpuModel parse_cpu_model(std::string_view cpuinfo);
// A recording's spelling, "AuthenticAMD,25,17,1": family, model and stepping are decimal.
std::string format_cpu_id(const CpuModel& cpu);
CpuModel parse_cpu_id(std::string_view id);

struct Capabilities {
  CpuModel cpu;
  std::optional<Pmu> ibs;
  std::optional<int> paranoid;  // nothing if the kernel has no perf events
  int kptr_restrict = 0;
  uint64_t max_sample_rate = 100000;
  bool privileged = false;  // CAP_PERFMON or CAP_SYS_ADMIN
  bool is_admin = false;    // the latter
  bool is_root = false;     // which in a container brings neither
  bool has_seccomp_filter = false;
  std::vector<uint32_t> online_cpus;
};
Capabilities read_capabilities();
std::vector<uint32_t> read_online_cpus();

// Sorted; empty if the directory cannot be read.
std::vector<std::string> directory_entries(const std::string& path);
// The value after "name:" on the first such line, as /proc's files have them; empty if none.
std::string_view named_field(std::string_view text, std::string_view name);
// A one-number file; nothing if it is missing or holds something else.
std::optional<uint64_t> read_number(const std::string& path);

}  // namespace amdmem::pmu
