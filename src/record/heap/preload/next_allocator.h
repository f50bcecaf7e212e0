#pragma once

#include <cstddef>

// The definitions that the program would have called without this library.
namespace amdmem::heap {

// The C++ operators each come for one object and for an array.
#define AMDMEM_NEW_NAMES(X, suffix) X(_Znwm##suffix) X(_Znam##suffix)
#define AMDMEM_DELETE_NAMES(X, suffix) X(_ZdlPv##suffix) X(_ZdaPv##suffix)
// clang-format off
#define AMDMEM_HOOKED_NAMES(X)                                                                   \
  X(malloc) X(calloc) X(realloc) X(free) X(posix_memalign) X(aligned_alloc) X(memalign)          \
  X(valloc) X(pvalloc) X(dlclose)                                                                \
  AMDMEM_NEW_NAMES(X, ) AMDMEM_NEW_NAMES(X, RKSt9nothrow_t) AMDMEM_NEW_NAMES(X, St11align_val_t) \
  AMDMEM_NEW_NAMES(X, St11align_val_tRKSt9nothrow_t)                                             \
  AMDMEM_DELETE_NAMES(X, ) AMDMEM_DELETE_NAMES(X, m) AMDMEM_DELETE_NAMES(X, RKSt9nothrow_t)      \
  AMDMEM_DELETE_NAMES(X, St11align_val_t) AMDMEM_DELETE_NAMES(X, mSt11align_val_t)               \
  AMDMEM_DELETE_NAMES(X, St11align_val_tRKSt9nothrow_t)
// clang-format on

struct Next {
  const char* name;
  void* function = nullptr;  // null if there is none
  // Of a C++ operator. The C++ library's call malloc and free, which log; an allocator's do not.
  bool bypasses_malloc = false;

  template <class Result, class... Args>
  Result call(Args... args) const {
    return reinterpret_cast<Result (*)(Args...)>(function)(args...);
  }
};

struct NextAllocator {
#define AMDMEM_MEMBER(symbol) Next of_##symbol{#symbol};
  AMDMEM_HOOKED_NAMES(AMDMEM_MEMBER)
#undef AMDMEM_MEMBER
};

// All are looked up at the first call, which comes before the program has a second thread, or an
// error in dlerror that a look-up would clear. What dlsym allocates meanwhile is not the program's,
// and comes from a small arena.
const NextAllocator& next_allocator();
bool is_from_arena(const void* address);

}  // namespace amdmem::heap
