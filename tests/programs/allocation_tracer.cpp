// Preloaded, prints the size and call stack of each allocation as offsets in the main program.

#include <dlfcn.h>
#include <execinfo.h>

#include <cstdio>
#include <cstring>

extern "C" void* __libc_malloc(size_t);
extern "C" void* __libc_calloc(size_t, size_t);

namespace {

void trace(size_t size) {
  static bool busy = false;
  if (busy) return;
  busy = true;
  void* frames[32];
  std::fprintf(stderr, "%zu", size);
  for (int i = 0, count = backtrace(frames, 32); i < count; ++i) {
    Dl_info found;
    if (dladdr(frames[i], &found) != 0 && std::strstr(found.dli_fname, ".so") == nullptr)
      std::fprintf(stderr, " %td",
                   static_cast<char*>(frames[i]) - static_cast<char*>(found.dli_fbase));
  }
  std::fprintf(stderr, "\n");
  busy = false;
}

}  // namespace

extern "C" void* malloc(size_t size) {
  trace(size);
  return __libc_malloc(size);
}

extern "C" void* calloc(size_t count, size_t size) {
  trace(count * size);
  return __libc_calloc(count, size);
}
