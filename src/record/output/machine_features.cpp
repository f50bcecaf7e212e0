#include "record/output/machine_features.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <set>

#include "amdmem/base/file.h"
#include "amdmem/base/text.h"

namespace amdmem::record {
namespace {

using perfdata::Features;
using Cpus = std::vector<uint32_t>;

const std::string kSystem = "/sys/devices/system/";

std::string value_in(const std::string& path) { return read_value(path).value_or(""); }
Cpus list_in(const std::string& path) { return parse_cpu_list(value_in(path)).value_or(Cpus()); }
uint32_t number_in(const std::string& path) { return pmu::read_number(path).value_or(0); }

// "MemTotal: 123 kB"
uint64_t kilobytes(const std::string& meminfo, const std::string& name) {
  return std::strtoull(std::string(pmu::named_field(meminfo, name)).c_str(), nullptr, 10);
}

void read_caches(const std::string& cpu_directory, uint32_t cpu, Features& features) {
  for (unsigned index = 0;; ++index) {
    const std::string directory = fmt::format("{}cache/index{}/", cpu_directory, index);
    Cpus sharers = list_in(directory + "shared_cpu_list");
    if (sharers.empty()) return;
    if (sharers[0] != cpu) continue;
    features.caches.push_back(
        {number_in(directory + "level"), number_in(directory + "coherency_line_size"),
         number_in(directory + "number_of_sets"), number_in(directory + "ways_of_associativity"),
         value_in(directory + "type"), value_in(directory + "size"), std::move(sharers)});
  }
}

void read_cpus(const Cpus& online, Features& features) {
  const Cpus present = list_in(kSystem + "cpu/present");
  features.cpus_online = online.size();
  features.cpus_available = std::max(online.back(), present.empty() ? 0 : present.back()) + 1;
  features.cpu_places.resize(features.cpus_available, {UINT32_MAX, UINT32_MAX});
  std::set<Cpus> sockets, cores;
  for (const uint32_t cpu : online) {
    const std::string directory = fmt::format("{}cpu/cpu{}/", kSystem, cpu);
    features.cpu_places[cpu] = {number_in(directory + "topology/core_id"),
                                number_in(directory + "topology/physical_package_id")};
    sockets.insert(list_in(directory + "topology/core_siblings_list"));
    cores.insert(list_in(directory + "topology/thread_siblings_list"));
    read_caches(directory, cpu, features);
  }
  sockets.erase(Cpus());
  cores.erase(Cpus());
  features.socket_siblings.assign(sockets.begin(), sockets.end());
  features.core_siblings.assign(cores.begin(), cores.end());
}

perfdata::MemoryNode read_memory_blocks(uint32_t id, const std::string& directory) {
  constexpr std::string_view kPrefix = "memory";
  perfdata::MemoryNode node{id};
  for (const std::string& name : pmu::directory_entries(directory)) {
    const auto block =
        name.starts_with(kPrefix) ? parse_unsigned(name.substr(kPrefix.size())) : std::nullopt;
    if (!block) continue;
    node.blocks.resize(std::max<size_t>(node.blocks.size(), *block / 64 + 1));
    node.blocks[*block / 64] |= uint64_t{1} << *block % 64;
  }
  return node;
}

// perf c2c needs every CPU to be in a node, even on a kernel without NUMA.
void read_nodes(const Cpus& online, Features& features) {
  std::set<uint32_t> homeless(online.begin(), online.end());
  features.memory_block_size =
      parse_unsigned("0x" + value_in(kSystem + "memory/block_size_bytes")).value_or(0);
  for (const uint32_t id : list_in(kSystem + "node/online")) {
    const std::string directory = fmt::format("{}node/node{}/", kSystem, id);
    const std::string meminfo = value_in(directory + "meminfo");
    Cpus cpus = list_in(directory + "cpulist");
    std::erase_if(cpus, [&](uint32_t cpu) { return homeless.erase(cpu) == 0; });
    features.numa_nodes.push_back({id, kilobytes(meminfo, fmt::format("Node {} MemTotal", id)),
                                   kilobytes(meminfo, fmt::format("Node {} MemFree", id)), cpus});
    if (features.memory_block_size != 0) {
      features.memory_nodes.push_back(read_memory_blocks(id, directory));
    }
  }
  if (features.numa_nodes.empty()) features.numa_nodes.push_back({0, features.total_memory_kb});
  Cpus& first = features.numa_nodes[0].cpus;
  first.insert(first.end(), homeless.begin(), homeless.end());
  std::sort(first.begin(), first.end());
  // Without memory blocks, one node still owns all physical addresses.
  if (features.memory_nodes.empty() && features.numa_nodes.size() == 1) {
    features.memory_block_size = uint64_t{1} << 52;
    features.memory_nodes.push_back({features.numa_nodes[0].id, {1}});
  }
}

}  // namespace

Features read_machine_features(const pmu::Capabilities& capabilities) {
  const pmu::CpuModel& cpu = capabilities.cpu;
  utsname system{};
  ::uname(&system);
  Features features{.hostname = system.nodename,
                    .os_release = system.release,
                    .arch = system.machine,
                    .cpu_description = cpu.name,
                    .total_memory_kb = kilobytes(value_in("/proc/meminfo"), "MemTotal")};
  features.cpuid = pmu::format_cpu_id(cpu);
  read_cpus(capabilities.online_cpus, features);
  read_nodes(capabilities.online_cpus, features);
  const auto add_pmu = [&](const std::optional<pmu::Pmu>& one) {
    if (!one) return;
    features.pmu_names[one->type] = one->name;
    features.pmu_caps[one->name] = one->caps;
  };
  add_pmu(capabilities.ibs);
  add_pmu(pmu::read_pmu("software"));
  add_pmu(pmu::read_pmu("cpu"));
  return features;
}

}  // namespace amdmem::record
