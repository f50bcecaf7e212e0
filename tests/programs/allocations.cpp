// Allocates in every way that record --heap must follow. Each block has a size of its own, and the
// program prints "pid size address line" for it.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#define SHOW(size, address) dprintf(1, "%d %d %p %d\n", getpid(), size, (void*)(address), __LINE__)

template <int kSize, int kAlignment = 1>
struct alignas(kAlignment) Block {
  char bytes[kSize];
};

void* posix_aligned(size_t size) {
  void* address = nullptr;
  return posix_memalign(&address, 64, size) == 0 ? address : nullptr;
}

// Has a frame whose rules are not the usual ones.
[[gnu::noinline]] void* from_odd_frame(int extra) {
  alignas(64) volatile char aligned[64] = {};
  volatile char* more = static_cast<char*>(__builtin_alloca(extra));
  void* address = malloc(2013);
  more[0] = aligned[0];
  return address;
}

int main(int count, char** words) {
  if (count > 1) {
    SHOW(3001, malloc(3001));
    raise(SIGKILL);
  }
  SHOW(2001, malloc(2001));
  SHOW(2002, calloc(2, 1001));
  SHOW(2003, realloc(malloc(8), 2003));
  SHOW(2004, reallocarray(malloc(8), 2, 1002));
  SHOW(2048, aligned_alloc(64, 2048));
  SHOW(2005, memalign(64, 2005));
  SHOW(2006, posix_aligned(2006));
  SHOW(2007, new Block<2007>);
  SHOW(2008, new (std::nothrow) char[2008]);
  SHOW(2176, (new Block<2176, 128>));
  SHOW(2010, (new std::vector<char>(2010))->data());
  SHOW(2011, (new auto(std::make_shared<Block<2011>>()))->get());
  SHOW(2013, from_odd_frame(count));
  std::thread([] { SHOW(2012, malloc(2012)); }).join();
  SHOW(2014, malloc(2014));
  auto* volatile released = new Block<1998>;
  void* volatile moved = malloc(1999);
  try {
    // Debian's mimalloc is built as C, and aborts instead.
    if (dlsym(RTLD_DEFAULT, "mi_version") == nullptr) SHOW(0, ::operator new(SIZE_MAX / 4));
  } catch (const std::bad_alloc&) {
  }
  for (int round = 0; round < 100000; ++round) {
    void* volatile brief = malloc(24);
    free(brief);
  }
  if (fork() == 0) {
    SHOW(3000, malloc(3000));
    execl(words[0], words[0], "again", nullptr);
  }
  wait(nullptr);
  delete released;
  return realloc(moved, 100000) == nullptr;
}
