#include "symbols/locate/debuginfod.h"

#include <dlfcn.h>

#include <cstdlib>
#include <memory>

#include "amdmem/base/file.h"

namespace amdmem::symbols {

std::string fetch_from_debuginfod(const std::string& build_id, DebuginfodPart part) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || build_id.empty()) return {};
  // Loaded late, since its HTTP and TLS libraries would slow every start of amdmem.
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (library == nullptr) return {};
  const auto begin = reinterpret_cast<void* (*)()>(dlsym(library, "debuginfod_begin"));
  const auto end = reinterpret_cast<void (*)(void*)>(dlsym(library, "debuginfod_end"));
  const auto find = reinterpret_cast<int (*)(void*, const char*, int, char**)>(
      dlsym(library, part == DebuginfodPart::kDebugInfo ? "debuginfod_find_debuginfo"
                                                        : "debuginfod_find_executable"));
  if (begin == nullptr || end == nullptr || find == nullptr) return {};
  const std::unique_ptr<void, void (*)(void*)> client(begin(), end);
  if (!client) return {};
  char* found = nullptr;
  const int fd = find(client.get(), build_id.data(), static_cast<int>(build_id.size()), &found);
  if (fd < 0) return {};
  const FileDescriptor file(fd);
  const std::unique_ptr<char, void (*)(void*)> path(found, std::free);
  return path.get();
}

}  // namespace amdmem::symbols
