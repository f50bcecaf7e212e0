#pragma once

#include <absl/container/flat_hash_set.h>

#include "record/tasks/scope.h"

namespace amdmem::record {

// Picks a scope's tasks, and their descendants, from events that see whole CPUs.
class TaskFilter {
 public:
  explicit TaskFilter(Scope scope) : scope_(std::move(scope)) { refresh(); }

  // Takes in processes that have joined a cgroup.
  void refresh() {
    if (scope_.kind != Scope::Kind::kCgroups && !pids_.empty()) return;
    for (const uint32_t pid : scope_.processes()) pids_.insert(pid);
  }

  // An exit is not noted: the id stays the task's until a fork hands it to another.
  void note_fork(const perfdata::TaskRecord& fork) {
    if (fork.pid == fork.parent_pid || scope_.kind == Scope::Kind::kThreads) return;
    if (pids_.contains(fork.parent_pid)) {
      pids_.insert(fork.pid);
    } else if (!fork.already_running && !is_named(fork.pid)) {
      pids_.erase(fork.pid);
    }
  }

  [[nodiscard]] bool has_process(uint32_t pid) const { return pids_.contains(pid); }
  [[nodiscard]] bool has_thread(uint32_t pid, uint32_t tid) const {
    return scope_.kind == Scope::Kind::kThreads ? is_named(tid) : has_process(pid);
  }

 private:
  [[nodiscard]] bool is_named(uint32_t id) const {
    return std::binary_search(scope_.ids.begin(), scope_.ids.end(), id);
  }

  Scope scope_;
  absl::flat_hash_set<uint32_t> pids_;
};

}  // namespace amdmem::record
