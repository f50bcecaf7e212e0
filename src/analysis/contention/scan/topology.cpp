#include "analysis/contention/scan/topology.h"

namespace amdmem::analysis {
namespace {

using perfdata::kNone;

void assign(std::vector<uint32_t>& by_cpu, const std::vector<uint32_t>& cpus, uint32_t id) {
  for (const uint32_t cpu : cpus) {
    if (cpu >= by_cpu.size()) by_cpu.resize(cpu + 1, kNone);
    by_cpu[cpu] = id;
  }
}

}  // namespace

Topology::Topology(const perfdata::Features& features) : features_(features) {
  uint32_t l3_count = 0;
  for (const perfdata::Cache& cache : features.caches) {
    if (cache.level == 3) assign(l3s_, cache.cpus, l3_count++);
  }
  for (const perfdata::NumaNode& node : features.numa_nodes) assign(nodes_, node.cpus, node.id);
  for (uint32_t socket = 0; socket < features.socket_siblings.size(); ++socket) {
    assign(sockets_, features.socket_siblings[socket], socket);
  }
}

uint32_t Topology::node_of_memory(uint64_t physical_address) const {
  if (physical_address == 0 || features_.memory_block_size == 0) return kNone;
  const uint64_t block = physical_address / features_.memory_block_size;
  for (const perfdata::MemoryNode& node : features_.memory_nodes) {
    if (block / 64 < node.blocks.size() && bit_field(node.blocks[block / 64], block % 64, 1) != 0) {
      return node.id;
    }
  }
  return kNone;
}

Travel Topology::between(uint32_t cpu, uint32_t other_cpu) const {
  const auto known = [&](const std::vector<uint32_t>& ids) {
    return at(ids, cpu) != kNone && at(ids, other_cpu) != kNone;
  };
  if (known(sockets_) && sockets_[cpu] != sockets_[other_cpu]) return Travel::kBetweenSockets;
  if (!known(l3s_)) return Travel::kUnknown;
  return l3s_[cpu] == l3s_[other_cpu] ? Travel::kWithinL3 : Travel::kBetweenL3s;
}

}  // namespace amdmem::analysis
