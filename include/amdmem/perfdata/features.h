#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace amdmem::perfdata {

struct BuildIdEntry {
  uint16_t cpumode = 0;
  int32_t pid = -1;
  std::string id;  // raw bytes; old perf pads short ids to 20 with zeros
  std::string path;
};

struct NumaNode {
  uint32_t id = 0;
  uint64_t total_kb = 0, free_kb = 0;
  std::vector<uint32_t> cpus;
};

struct Cache {
  uint32_t level = 0, line_size = 0, sets = 0, ways = 0;
  std::string type, size;
  std::vector<uint32_t> cpus;
};

struct CpuPlace {
  uint32_t core = 0, socket = 0;
};

// Bit N of `blocks` says that the node owns physical memory block N.
struct MemoryNode {
  uint64_t id = 0;
  std::vector<uint64_t> blocks;
};

struct EventGroup {
  std::string name;
  uint32_t leader = 0, members = 0;
};

// A recording's feature sections. What the file lacks is empty or zero.
struct Features {
  std::string hostname, os_release, version, arch, cpu_description, cpuid;
  uint32_t cpus_available = 0, cpus_online = 0;
  uint64_t total_memory_kb = 0;
  std::vector<std::string> command_line;
  std::vector<BuildIdEntry> build_ids;
  std::vector<std::vector<uint32_t>> socket_siblings, core_siblings;
  std::vector<CpuPlace> cpu_places;  // by CPU number
  std::vector<NumaNode> numa_nodes;
  std::vector<Cache> caches;
  uint64_t memory_block_size = 0;
  std::vector<MemoryNode> memory_nodes;
  std::map<uint32_t, std::string> pmu_names;                           // by attr.type
  std::map<std::string, std::map<std::string, std::string>> pmu_caps;  // PMU, name, value
  std::vector<EventGroup> groups;
  uint32_t line_size = 0;
  std::vector<uint32_t> present;  // ids of every section in the file, known or not
};

}  // namespace amdmem::perfdata
