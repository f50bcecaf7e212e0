#include "record/runs/family.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "amdmem/base/file.h"
#include "amdmem/base/text.h"
#include "record/runs/placements.h"
#include "record/tasks/procfs.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr double kSecondsToCleanUp = 3, kSecondsToDie = 0.05;
// A process may fork just as it is killed.
constexpr int kMostKills = 20;

std::vector<uint32_t> own_descendants() {
  return descendants_of({static_cast<uint32_t>(::getpid())});
}

}  // namespace

Family::Family() : strangers_(own_descendants()) { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

Family::~Family() {
  end();
  for (const uint32_t pid : members()) ::waitpid(static_cast<pid_t>(pid), nullptr, WNOHANG);
  ::prctl(PR_SET_CHILD_SUBREAPER, 0);
}

std::vector<uint32_t> Family::members() const {
  std::vector<uint32_t> pids = own_descendants();
  if (strangers_.empty()) return pids;
  for (const auto& others : {strangers_, descendants_of(strangers_)})
    for (const uint32_t other : others) std::erase(pids, other);
  return pids;
}

std::vector<uint32_t> Family::processes() const {
  std::vector<uint32_t> pids = members();
  std::erase_if(pids, [](uint32_t pid) { return !is_running(pid, true); });
  return pids;
}

// This is polled, so it goes by the kernel's lists of children where it has them, and not through
// all of /proc. They may miss a process whose sibling is exiting.
std::vector<uint32_t> Family::threads() const {
  static const bool kHasLists = read_file("/proc/thread-self/children").has_value();
  const auto self = static_cast<uint32_t>(::getpid());
  std::vector<uint32_t> pids = kHasLists ? std::vector{self} : members(), tids;
  for (size_t next = 0; next < pids.size(); ++next) {
    const uint32_t pid = pids[next];
    if (std::ranges::count(strangers_, pid) > 0) continue;
    for (const uint32_t tid : threads_of(pid)) {
      if (pid != self) tids.push_back(tid);
      if (!kHasLists) continue;
      const std::string children =
          read_file(proc_path(pid, fmt::format("task/{}/children", tid))).value_or("");
      for (const std::string_view child : split(children, ' '))
        pids.push_back(parse_unsigned(child).value_or(0));
    }
  }
  return tids;
}

void Family::confine(const std::vector<uint32_t>& cpus) {
  has_confined_ = true;
  for (const uint32_t tid : threads()) {
    const std::vector<uint32_t> own = affinity_of(tid), kept = common_cpus(own, cpus);
    if (kept != own) set_affinity(tid, kept.empty() ? cpus : kept);
  }
}

void Family::wait_for_end(double seconds) const {
  constexpr uint64_t kPoll = 5'000'000;
  const uint64_t end = monotonic_time() + static_cast<uint64_t>(seconds * 1e9);
  while (!processes().empty() && monotonic_time() < end) pause_for(kPoll);
}

size_t Family::end() {
  const std::vector<uint32_t> pids = processes();
  if (pids.empty()) return 0;
  if (std::exchange(has_confined_, false))
    for (const uint32_t tid : threads()) set_affinity(tid, affinity_of(0));
  for (const uint32_t pid : pids)
    for (const int number : {SIGTERM, SIGCONT}) ::kill(static_cast<pid_t>(pid), number);
  wait_for_end(kSecondsToCleanUp);
  for (int round = 0; round < kMostKills && !processes().empty(); ++round) {
    for (const uint32_t pid : processes()) ::kill(static_cast<pid_t>(pid), SIGKILL);
    wait_for_end(kSecondsToDie);
  }
  return pids.size();
}

}  // namespace amdmem::record
