#include "record/tasks/process_table.h"

namespace amdmem::record {

using namespace perfdata;

void ProcessTable::add_mapping(const MmapRecord& map, Binary* binary) {
  auto& mappings = processes_[map.pid].mappings;
  const uint64_t end = map.start + map.length;
  if (end <= map.start) return;
  // Cut whatever straddles either edge, then replace all that lies between.
  for (const uint64_t edge : {map.start, end}) {
    const auto after = mappings.lower_bound(edge);
    if (after == mappings.begin() || std::prev(after)->second.end <= edge) continue;
    Mapping& straddling = std::prev(after)->second;
    mappings.emplace(edge, straddling);
    straddling.end = edge;
  }
  mappings.erase(mappings.lower_bound(map.start), mappings.lower_bound(end));
  mappings[map.start] = {end, std::make_shared<MmapRecord>(map), binary};
}

void ProcessTable::add_task(const TaskRecord& fork) {
  std::string name;
  Process child{.known = fork.already_running};
  if (const auto parent = processes_.find(fork.parent_pid); parent != processes_.end()) {
    const auto& names = parent->second.thread_names;
    if (const auto found = names.find(fork.parent_tid); found != names.end()) name = found->second;
    if (fork.pid != fork.parent_pid && !fork.already_running) {
      child = {.known = parent->second.known, .mappings = parent->second.mappings};
    }
  }
  if (fork.pid != fork.parent_pid) processes_[fork.pid] = std::move(child);
  processes_[fork.pid].thread_names[fork.tid] = name;
}

void ProcessTable::apply(const SideBand& side_band, Binary* binary) {
  if (const auto* map = std::get_if<MmapRecord>(&side_band.record)) {
    add_mapping(*map, binary);
  } else if (const auto* comm = std::get_if<CommRecord>(&side_band.record)) {
    if (comm->exec) processes_[comm->pid] = {.known = true};
    processes_[comm->pid].thread_names[comm->tid] = comm->comm;
  } else if (const auto* task = std::get_if<TaskRecord>(&side_band.record)) {
    if (!task->exit) return add_task(*task);
    auto& names = processes_[task->pid].thread_names;
    names.erase(task->tid);
    if (names.empty()) processes_.erase(task->pid);
  } else if (const auto* cgroup = std::get_if<CgroupRecord>(&side_band.record)) {
    cgroups_[cgroup->id] = cgroup->path;
  }
}

bool ProcessTable::knows(uint32_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() && process->second.known;
}

const ProcessTable::Mapping* ProcessTable::mapping_at(uint32_t pid, uint64_t address) const {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return nullptr;
  const auto after = process->second.mappings.upper_bound(address);
  if (after == process->second.mappings.begin()) return nullptr;
  const Mapping& mapping = std::prev(after)->second;
  return address < mapping.end ? &mapping : nullptr;
}

std::vector<const MmapRecord*> ProcessTable::neighbours(uint32_t pid, uint64_t start, uint64_t end,
                                                        uint64_t reach) const {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return {};
  const auto& mappings = process->second.mappings;
  std::vector<const MmapRecord*> found;
  const auto inside = mappings.lower_bound(start), above = mappings.lower_bound(end);
  if (inside != mappings.begin() && std::prev(inside)->second.end + reach >= start) {
    found.push_back(std::prev(inside)->second.origin.get());
  }
  if (above != mappings.end() && above->first <= end + reach) {
    found.push_back(above->second.origin.get());
  }
  return found;
}

bool ProcessTable::is_64_bit(uint32_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() && !process->second.mappings.empty() &&
         process->second.mappings.rbegin()->first > UINT32_MAX;
}

size_t ProcessTable::thread_count(uint32_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() ? process->second.thread_names.size() : 0;
}

size_t ProcessTable::thread_count() const {
  size_t count = 0;
  for (const auto& [pid, process] : processes_) count += process.thread_names.size();
  return count;
}

std::vector<uint32_t> ProcessTable::pids() const {
  std::vector<uint32_t> all;
  for (const auto& entry : processes_) all.push_back(entry.first);
  return all;
}

std::vector<SideBand> ProcessTable::describe() const {
  std::vector<SideBand> records;
  for (const auto& [id, path] : cgroups_) records.emplace_back().record = CgroupRecord{id, path};
  for (const auto& [pid, process] : processes_) {
    if (!process.thread_names.empty())
      records.emplace_back().record = TaskRecord{pid, 0, pid, 0, false, true};
    for (const auto& [tid, name] : process.thread_names) {
      if (tid != pid) records.emplace_back().record = TaskRecord{pid, pid, tid, pid, false, true};
      records.emplace_back().record = CommRecord{pid, tid, false, name};
    }
    for (const auto& [start, mapping] : process.mappings) {
      MmapRecord map = *mapping.origin;
      map.pid = map.tid = pid;
      map.page_offset += start - map.start;
      map.start = start;
      map.length = mapping.end - start;
      records.emplace_back().record = std::move(map);
    }
  }
  return records;
}

}  // namespace amdmem::record
