#include "amdmem/pmu/capabilities.h"

#include <absl/strings/ascii.h>
#include <dirent.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include <memory>
#include <numeric>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "amdmem/base/text.h"

namespace amdmem::pmu {
namespace {

const std::string kDevices = "/sys/bus/event_source/devices";
const std::string kSettings = "/proc/sys/kernel/";

std::string_view trimmed(std::string_view text) {
  const auto view = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {view.data(), view.size()};
}

std::map<std::string, std::string> read_values(const std::string& directory) {
  std::map<std::string, std::string> values;
  for (const std::string& name : directory_entries(directory)) {
    if (auto value = read_value(directory + "/" + name)) values[name] = std::move(*value);
  }
  return values;
}

template <class Attr>
auto& config_word(Attr& attr, unsigned word) {
  return word == 0 ? attr.config : word == 1 ? attr.config1 : attr.config2;
}

}  // namespace

std::vector<std::string> directory_entries(const std::string& path) {
  std::vector<std::string> names;
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> directory(::opendir(path.c_str()), close);
  if (!directory) return names;
  while (const dirent* entry = ::readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string_view named_field(std::string_view text, std::string_view name) {
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && trimmed(line.substr(0, colon)) == name) {
      return trimmed(line.substr(colon + 1));
    }
  }
  return {};
}

std::optional<uint64_t> read_number(const std::string& path) {
  return parse_unsigned(read_value(path).value_or(""));
}

std::optional<FormatField> parse_format_field(std::string_view text) {
  const auto parts = split(text, ':');
  constexpr std::array<std::string_view, 3> kWords{"config", "config1", "config2"};
  if (parts.size() != 2) return std::nullopt;
  const auto* word = std::find(kWords.begin(), kWords.end(), parts[0]);
  const auto bits = parse_cpu_list(parts[1]);
  if (word == kWords.end() || !bits || bits->empty() || bits->back() > 63) return std::nullopt;
  FormatField field{.word = static_cast<unsigned>(word - kWords.begin())};
  for (const uint32_t bit : *bits) field.mask |= uint64_t{1} << bit;
  return field;
}

void Pmu::set(perf_event_attr& attr, const std::string& term, uint64_t value) const {
  const auto format = formats.find(term);
  if (format == formats.end()) {
    std::vector<std::string> known;
    for (const auto& entry : formats) known.push_back(entry.first);
    throw UsageError(fmt::format("{} has no term '{}' on this machine", name, term),
                     known.empty() ? "leave it out" : "its terms are " + join_as_prose(known));
  }
  const uint64_t mask = format->second.mask;
  const int width = std::popcount(mask);
  if (width < 64 && value >> width != 0) {
    throw UsageError(fmt::format("{}={} does not fit in {}", term, value, counted(width, "bit")),
                     fmt::format("the most is {}", (uint64_t{1} << width) - 1));
  }
  auto& word = config_word(attr, format->second.word);
  word &= ~mask;
  for (uint64_t rest = mask; rest != 0; rest &= rest - 1, value >>= 1) {
    word |= (value & 1) << std::countr_zero(rest);
  }
}

uint64_t Pmu::get(const perf_event_attr& attr, const std::string& term) const {
  const auto format = formats.find(term);
  if (format == formats.end()) return 0;
  const uint64_t word = config_word(attr, format->second.word);
  uint64_t value = 0;
  unsigned bit = 0;
  for (uint64_t rest = format->second.mask; rest != 0; rest &= rest - 1) {
    value |= bit_field(word, std::countr_zero(rest), 1) << bit++;
  }
  return value;
}

std::vector<std::string> pmu_names() { return directory_entries(kDevices); }

std::optional<Pmu> read_pmu(const std::string& name) {
  const std::string directory = kDevices + "/" + name;
  const auto type = read_number(directory + "/type");
  if (!type) return std::nullopt;
  Pmu pmu{.name = name,
          .type = static_cast<uint32_t>(*type),
          .caps = read_values(directory + "/caps"),
          .events = read_values(directory + "/events")};
  for (const auto& [term, text] : read_values(directory + "/format")) {
    if (const auto field = parse_format_field(text)) pmu.formats[term] = *field;
  }
  return pmu;
}

unsigned CpuModel::zen_generation() const {
  const auto within = [&](unsigned first, unsigned last) {
    return model >= first && model <= last;
  };
  if (!is_amd() || family < 0x17) return 0;
  if (family <= 0x18) return model < 0x30 || within(0x50, 0x5f) ? 1 : 2;
  if (family == 0x19) return model <= 0xf || within(0x20, 0x5f) ? 3 : 4;
  const bool zen5 = model <= 0x4f || within(0x60, 0x7f) || within(0xd0, 0xd7);
  return family == 0x1a && zen5 ? 5 : 6;
}

std::string format_cpu_id(const CpuModel& cpu) {
  if (cpu.vendor.empty()) return "";
  return fmt::format("{},{},{},{}", cpu.vendor, cpu.family, cpu.model, cpu.stepping);
}

CpuModel parse_cpu_id(std::string_view id) {
  std::vector<std::string_view> parts = split(id, ',');
  parts.resize(4);
  const auto number = [&](size_t part) {
    return static_cast<unsigned>(parse_unsigned(parts[part]).value_or(0));
  };
  return {.vendor = std::string(parts[0]),
          .family = number(1),
          .model = number(2),
          .stepping = number(3)};
}

CpuModel parse_cpu_model(std::string_view cpuinfo) {
  const std::string_view first = cpuinfo.substr(0, cpuinfo.find("\n\n"));
  const auto number = [&](std::string_view name) {
    const std::string_view text = named_field(first, name);
    return static_cast<unsigned>(parse_unsigned(text.substr(0, text.find('.'))).value_or(0));
  };
  const auto flags = split(named_field(first, "flags"), ' ');
  const auto has_flag = [&](std::string_view flag) {
    return std::count(flags.begin(), flags.end(), flag) > 0;
  };
  const std::string_view name = named_field(first, "model name");
  return {.vendor = std::string(named_field(first, "vendor_id")),
          .name = std::string(name.empty() ? named_field(first, "cpu") : name),
          .family = number("cpu family"),
          .model = number("model"),
          .stepping = number("stepping"),
          .megahertz = number("cpu MHz"),
          .has_ibs_flag = has_flag("ibs"),
          .is_virtual = has_flag("hypervisor")};
}

std::vector<uint32_t> read_online_cpus() {
  auto cpus = parse_cpu_list(read_value("/sys/devices/system/cpu/online").value_or(""));
  if (cpus && !cpus->empty()) return *cpus;
  std::vector<uint32_t> counted(::sysconf(_SC_NPROCESSORS_ONLN));
  std::iota(counted.begin(), counted.end(), 0);
  return counted;
}

Capabilities read_capabilities() {
  Capabilities found{.cpu = parse_cpu_model(read_file("/proc/cpuinfo").value_or("")),
                     .ibs = read_pmu("ibs_op"),
                     .online_cpus = read_online_cpus()};
  if (const auto level = read_value(kSettings + "perf_event_paranoid")) {
    found.paranoid = std::atoi(level->c_str());
  }
  found.kptr_restrict = static_cast<int>(read_number(kSettings + "kptr_restrict").value_or(0));
  found.max_sample_rate =
      read_number(kSettings + "perf_event_max_sample_rate").value_or(found.max_sample_rate);
  const std::string status = read_file("/proc/self/status").value_or("");
  const uint64_t held =
      parse_unsigned(fmt::format("0x{}", named_field(status, "CapEff"))).value_or(0);
  found.is_admin = bit_field(held, CAP_SYS_ADMIN, 1) != 0;
  found.is_root = named_field(status, "Uid").starts_with("0\t");
  found.privileged = found.is_admin || bit_field(held, CAP_PERFMON, 1) != 0;
  found.has_seccomp_filter = named_field(status, "Seccomp") == "2";
  return found;
}

}  // namespace amdmem::pmu
