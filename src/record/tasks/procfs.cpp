#include "record/tasks/procfs.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <functional>
#include <set>

#include "amdmem/base/file.h"
#include "amdmem/base/text.h"
#include "amdmem/pmu/capabilities.h"

namespace amdmem::record {
namespace {

using perfdata::kNone;
using perfdata::MmapRecord;
using perfdata::SideBand;

// Fields of /proc/PID/stat, counted from the one after the name.
enum StatField {
  kState = 0,
  kParent = 1,
  kFlags = 6,
  kUserTime = 11,
  kChildUserTime = 13,
  kThreadCount = 17,
  kStartTime = 19
};

std::string text_of(const std::string& path) { return read_file(path).value_or(""); }

template <class Words>
std::vector<uint32_t> numbers_among(const Words& words) {
  std::vector<uint32_t> numbers;
  for (const auto& word : words) {
    if (const auto number = parse_unsigned(word)) numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

// Empty if the task is gone.
std::vector<std::string> stat_fields(uint32_t id, bool whole_process) {
  const std::string stat =
      text_of(proc_path(id, whole_process ? "stat" : fmt::format("task/{}/stat", id)));
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kStartTime) return {};
  return {fields.begin(), fields.end()};
}

double seconds(std::string_view ticks) {
  return static_cast<double>(parse_unsigned(ticks).value_or(0)) /
         static_cast<double>(::sysconf(_SC_CLK_TCK));
}

std::optional<MmapRecord> parse_mapping(uint32_t pid, const std::string& line) {
  MmapRecord map{.pid = pid, .tid = pid};
  uint64_t end = 0;
  char rights[5] = {};
  int path_at = 0;
  if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                  &map.start, &end, rights, &map.page_offset, &map.major, &map.minor, &map.inode,
                  &path_at) != 7) {
    return std::nullopt;
  }
  map.length = end - map.start;
  map.prot = (rights[0] == 'r' ? PROT_READ : 0) | (rights[1] == 'w' ? PROT_WRITE : 0) |
             (rights[2] == 'x' ? PROT_EXEC : 0);
  map.flags = rights[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
  map.path = line.substr(path_at);
  if (map.path.empty() || map.path.starts_with("[anon:")) map.path = "//anon";
  return map;
}

uint64_t kernel_address(std::string_view kallsyms, std::string_view symbol) {
  const size_t at = kallsyms.find(fmt::format(" {}\n", symbol));
  if (at == std::string_view::npos) return 0;
  return std::strtoull(kallsyms.data() + (kallsyms.rfind('\n', at) + 1), nullptr, 16);
}

SideBand kernel_mapping(uint64_t start, uint64_t length, uint64_t offset, std::string path) {
  const MmapRecord map{.pid = kNone,
                       .cpumode = PERF_RECORD_MISC_KERNEL,
                       .start = start,
                       .length = length,
                       .page_offset = offset,
                       .prot = PROT_READ | PROT_EXEC,
                       .path = std::move(path)};
  return {0, map};
}

// The hierarchy that perf events go by: version 1's, if it is mounted. Empty if there is none.
std::string cgroup_root() {
  const std::string mounts = text_of("/proc/mounts");
  std::string unified;
  for (const std::string_view line : split(mounts, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() < 4) continue;
    if (fields[2] == "cgroup" && fields[3].find("perf_event") != std::string_view::npos) {
      return std::string(fields[1]);
    }
    if (fields[2] == "cgroup2" && unified.empty()) unified = fields[1];
  }
  return unified;
}

void for_each_cgroup(const std::string& path,
                     const std::function<void(const std::string&, uint64_t id)>& visit) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;
  visit(path, status.st_ino);
  for (const auto& name : pmu::directory_entries(path)) for_each_cgroup(path + "/" + name, visit);
}

}  // namespace

bool proc_is_foreign() {
  // A task has an id in each namespace from that of /proc down to its own.
  static const bool kIsForeign = [] {
    const std::string status = text_of("/proc/self/status");
    return status.empty() || split(pmu::named_field(status, "NSpid"), '\t').size() > 1;
  }();
  return kIsForeign;
}

std::string proc_path(uint32_t id, std::string_view rest) {
  return fmt::format("/proc/{}/{}", proc_is_foreign() ? 0 : id, rest);
}

std::vector<uint32_t> all_processes() { return numbers_among(pmu::directory_entries("/proc")); }

std::vector<uint32_t> threads_of(uint32_t pid) {
  return numbers_among(pmu::directory_entries(proc_path(pid, "task")));
}

std::optional<uint32_t> process_of(uint32_t tid) {
  return parse_unsigned(pmu::named_field(text_of(proc_path(tid, "status")), "Tgid"));
}

ScheduledTime scheduled_time(uint32_t tid) {
  ScheduledTime time;
  std::sscanf(text_of(proc_path(tid, fmt::format("task/{}/schedstat", tid))).c_str(),
              "%" SCNu64 " %" SCNu64, &time.running, &time.queued);
  return time;
}

bool wants_a_cpu(uint32_t tid) {
  const auto fields = stat_fields(tid, false);
  return !fields.empty() && fields[kState] == "R";
}

bool is_running(uint32_t id, bool whole_process) {
  // The kernel would visit every thread for the whole process's figures.
  const auto fields = stat_fields(id, false);
  // /proc may be unreadable for want of a descriptor, or may hide the task.
  if (fields.empty()) return ::kill(static_cast<pid_t>(id), 0) == 0 || errno == EPERM;
  return (fields[kState] != "Z" && fields[kState] != "X") ||
         (whole_process && parse_unsigned(fields[kThreadCount]) > 1U);
}

std::optional<std::string> name_if_alive(uint32_t pid) {
  constexpr uint64_t kExiting = 4;  // PF_EXITING
  const auto fields = stat_fields(pid, true);
  if (fields.empty() || (parse_unsigned(fields[kFlags]).value_or(kExiting) & kExiting) != 0) {
    return std::nullopt;
  }
  return read_value(proc_path(pid, "comm"));
}

std::vector<uint32_t> descendants_of(const std::vector<uint32_t>& pids) {
  std::multimap<uint64_t, uint32_t> children;
  for (const uint32_t pid : all_processes()) {
    const auto fields = stat_fields(pid, true);
    if (fields.empty() || pid == static_cast<uint32_t>(::getpid())) continue;
    children.emplace(parse_unsigned(fields[kParent]).value_or(0), pid);
  }
  std::set<uint32_t> seen(pids.begin(), pids.end());
  std::vector<uint32_t> found = pids;
  for (size_t at = 0; at < found.size(); ++at) {
    const auto [first, end] = children.equal_range(found[at]);
    for (auto child = first; child != end; ++child) {
      if (seen.insert(child->second).second) found.push_back(child->second);
    }
  }
  return {found.begin() + std::ssize(pids), found.end()};
}

bool hides_its_mappings(uint32_t pid) {
  return !open_regular_file(proc_path(pid, "maps")) && errno == EACCES;
}

uint32_t pid_in_own_namespace(uint32_t pid) {
  const std::string status = text_of(proc_path(pid, "status"));
  const auto ids = split(pmu::named_field(status, "NSpid"), '\t');
  return ids.empty() ? pid : parse_unsigned(ids.back()).value_or(pid);
}

time_t start_time_of(uint32_t pid) {
  const auto fields = stat_fields(pid, true);
  if (fields.empty()) return 0;
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  return ::time(nullptr) - (uptime.tv_sec + 1) + static_cast<time_t>(seconds(fields[kStartTime]));
}

std::string read_memory(uint32_t pid, uint64_t start, uint64_t end) {
  std::string bytes(end - start, '\0');
  const iovec ours{bytes.data(), bytes.size()},
      theirs{reinterpret_cast<void*>(start), bytes.size()};
  bytes.resize(
      std::max<ssize_t>(::process_vm_readv(static_cast<pid_t>(pid), &ours, 1, &theirs, 1, 0), 0));
  return bytes;
}

CpuTime cpu_time_of_task(uint32_t id, bool whole_process, bool with_children) {
  const auto fields = stat_fields(id, whole_process);
  if (fields.empty()) return {};
  const auto total = [&](int offset) {
    return seconds(fields[kUserTime + offset]) +
           (with_children ? seconds(fields[kChildUserTime + offset]) : 0);
  };
  return {total(0), total(1)};
}

std::map<uint32_t, CpuTime> cpu_times() {
  const std::string stat = text_of("/proc/stat");
  std::map<uint32_t, CpuTime> times;
  for (const std::string_view line : split(stat, '\n')) {
    if (!line.starts_with("cpu")) break;
    const auto fields = split(line, ' ');
    const auto cpu = parse_unsigned(fields[0].substr(3));
    if (fields.size() < 9 || !cpu) continue;
    times[*cpu] = {seconds(fields[1]) + seconds(fields[2]), seconds(fields[3]),
                   seconds(fields[6]) + seconds(fields[7]) + seconds(fields[8])};
  }
  return times;
}

std::vector<SideBand> describe_process(uint32_t pid) {
  const auto fields = stat_fields(pid, true);
  if (fields.empty()) return {};
  const auto parent = static_cast<uint32_t>(parse_unsigned(fields[kParent]).value_or(0));
  std::vector<uint32_t> threads = threads_of(pid);
  std::stable_partition(threads.begin(), threads.end(), [&](uint32_t tid) { return tid == pid; });

  std::vector<SideBand> records;
  std::string maps;
  for (const uint32_t tid : threads) {
    const std::string directory = proc_path(pid, fmt::format("task/{}/", tid));
    const auto comm = read_value(directory + "comm");
    if (!comm) continue;
    const uint32_t creator = tid == pid ? parent : pid;
    records.push_back({0, perfdata::TaskRecord{pid, creator, tid, creator, false, true}});
    records.push_back({0, perfdata::CommRecord{pid, tid, false, *comm}});
    // A main thread that has exited shows no mappings.
    if (maps.empty()) maps = text_of(directory + "maps");
  }
  for (const std::string_view line : split(maps, '\n')) {
    if (auto map = parse_mapping(pid, std::string(line))) records.push_back({0, std::move(*map)});
  }
  return records;
}

std::vector<SideBand> describe_kernel() {
  const std::string kallsyms = text_of("/proc/kallsyms");
  const uint64_t start = kernel_address(kallsyms, "_text");
  const uint64_t end =
      std::max({kernel_address(kallsyms, "_end"), kernel_address(kallsyms, "_etext"),
                kernel_address(kallsyms, "_einittext")});
  if (start == 0 || end <= start) return {};
  std::vector<SideBand> records{
      kernel_mapping(start, end - start, start, "[kernel.kallsyms]_text")};
  const std::string modules = text_of("/proc/modules");
  for (const std::string_view line : split(modules, '\n')) {
    const auto fields = split(line, ' ');
    const uint64_t address = fields.size() > 5 ? parse_unsigned(fields[5]).value_or(0) : 0;
    if (address == 0) continue;
    records.push_back(kernel_mapping(address, parse_unsigned(fields[1]).value_or(0), 0,
                                     fmt::format("[{}]", fields[0])));
  }
  return records;
}

std::vector<SideBand> describe_cgroups() {
  const std::string root = cgroup_root();
  std::vector<SideBand> records;
  for_each_cgroup(root, [&](const std::string& path, uint64_t id) {
    records.push_back(
        {0, perfdata::CgroupRecord{id, path == root ? "/" : path.substr(root.size())}});
  });
  return records;
}

std::string cgroup_directory(const std::string& name) {
  const std::string root = cgroup_root();
  if (root.empty()) {
    throw Error("no cgroup file system is mounted", "mount one, or name processes with -p");
  }
  std::string path = name.starts_with(root) ? name : root + "/" + name;
  if (::access((path + "/cgroup.procs").c_str(), F_OK) != 0) {
    throw Error(fmt::format("there is no cgroup '{}'", name),
                fmt::format("give a path below {}, as /proc/PID/cgroup shows it", root));
  }
  return path;
}

std::vector<uint32_t> cgroup_processes(const std::string& directory) {
  std::string listed;
  for_each_cgroup(directory, [&](const std::string& path, uint64_t /*id*/) {
    listed += text_of(path + "/cgroup.procs");
  });
  return numbers_among(split(listed, '\n'));
}

}  // namespace amdmem::record
