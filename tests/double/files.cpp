#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

#include "double.h"

namespace {

// All of the PMUs are replaced; any other file only if the tree has it.
std::string redirected(const char* path) {
  const std::string_view name = path;
  if (!name.starts_with("/sys/") && !name.starts_with("/proc/")) return path;
  std::string replacement = std::string(kernel_double::setting("DOUBLE_ROOT")) + path;
  struct stat status {};
  const bool replaced =
      name.find("/bus/event_source/") != std::string_view::npos ||
      (::fstatat(AT_FDCWD, replacement.c_str(), &status, 0) == 0 && S_ISREG(status.st_mode));
  return replaced ? replacement : path;
}

// The workload runs on the real kernel.
[[gnu::constructor]] void leave_children_alone() { ::unsetenv("LD_PRELOAD"); }

}  // namespace

std::vector<int> kernel_double::tasks_under(int pid) {
  std::vector<int> tasks;
  std::error_code gone;
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/" + std::to_string(pid) + "/task", gone)) {
    tasks.push_back(std::stoi(task.path().filename()));
    std::ifstream children(task.path() / "children");
    for (int child = 0; children >> child;) {
      for (const int tid : tasks_under(child)) tasks.push_back(tid);
    }
  }
  return tasks;
}

#define REDIRECT_OPEN(function)                                            \
  int function(const char* path, int flags, ...) {                         \
    va_list rest;                                                          \
    va_start(rest, flags);                                                 \
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                          \
    return ::openat(AT_FDCWD, redirected(path).c_str(), flags, mode);      \
  }

extern "C" {

REDIRECT_OPEN(open)
REDIRECT_OPEN(open64)
FILE* fopen(const char* path, const char* mode) {
  return REAL(fopen)(redirected(path).c_str(), mode);
}
FILE* fopen64(const char* path, const char* mode) { return fopen(path, mode); }
DIR* opendir(const char* path) { return REAL(opendir)(redirected(path).c_str()); }
int access(const char* path, int mode) {
  return ::faccessat(AT_FDCWD, redirected(path).c_str(), mode, 0);
}
int stat(const char* path, struct stat* status) {
  return ::fstatat(AT_FDCWD, redirected(path).c_str(), status, 0);
}
int stat64(const char* path, struct stat64* status) {
  return ::fstatat64(AT_FDCWD, redirected(path).c_str(), status, 0);
}

}  // extern "C"
