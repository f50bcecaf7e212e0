#include <dlfcn.h>

#include <cerrno>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <type_traits>

#include "record/heap/preload/log_writer.h"
#include "record/heap/preload/next_allocator.h"

// Each hook calls the next definition of its own name, whichever allocator that is.
namespace amdmem::heap {
namespace {

bool saw_null_freed = false;

[[gnu::constructor]] void start() {
  next_allocator();
  // This goes to the first definition, which is the program's if it has an allocator linked in.
  void* volatile nothing = nullptr;
  std::free(nothing);
  if (!saw_null_freed) set_obstacle(Obstacle::kOwnAllocator);
  announce();
}

void* logged(void* address, size_t size, Caller from) {
  log_allocation(address, size, from);
  return address;
}

// For a C++ library that was loaded privately, by dlopen, where RTLD_NEXT does not reach.
template <class... Extra>
void* new_through_malloc(const char* name, size_t size, Extra... extra) {
  size_t alignment = 0;
  [[maybe_unused]] const auto note = [&]<class T>(T value) {
    if constexpr (std::is_same_v<T, std::align_val_t>) alignment = static_cast<size_t>(value);
  };
  (note(extra), ...);
  void* address = alignment != 0 ? std::aligned_alloc(alignment, size) : std::malloc(size);
  if (address != nullptr) return address;
  // The real operator knows the new-handler, and how to throw.
  for (const char* runtime : {"libstdc++.so.6", "libc++.so.1"}) {
    void* library = ::dlopen(runtime, RTLD_LAZY | RTLD_NOLOAD);
    const Next real{name, library != nullptr ? ::dlsym(library, name) : nullptr};
    if (real.function != nullptr) return real.call<void*>(size, extra...);
  }
  if constexpr ((std::is_pointer_v<Extra> || ...)) return nullptr;
  std::abort();
}

template <class... Extra>
[[gnu::always_inline]] inline void* hooked_new(const Next& next, size_t size, Extra... extra) {
  if (next.function == nullptr) return new_through_malloc(next.name, size, extra...);
  if (!next.bypasses_malloc) return next.call<void*>(size, extra...);
  return logged(next.call<void*>(size, extra...), size, caller());
}

template <class... Extra>
void hooked_delete(const Next& next, void* address, Extra... extra) {
  if (next.function == nullptr) return std::free(address);
  if (next.bypasses_malloc) log_release(address, now());
  next.call<void>(address, extra...);
}

}  // namespace

// The hooks get their symbols' names as labels, so that no header's declarations matter.
#define AMDMEM_HOOK(Result, symbol, parameters)                                \
  [[gnu::visibility("default")]] Result hook_##symbol parameters asm(#symbol); \
  Result hook_##symbol parameters

AMDMEM_HOOK(void*, malloc, (size_t size)) {
  return logged(next_allocator().of_malloc.call<void*>(size), size, caller());
}

AMDMEM_HOOK(void*, calloc, (size_t count, size_t size)) {
  return logged(next_allocator().of_calloc.call<void*>(count, size), count * size, caller());
}

AMDMEM_HOOK(void*, realloc, (void* old, size_t size)) {
  const Next& next = next_allocator().of_realloc;
  const uint64_t before = now();
  void* address = next.call<void*>(old, size);
  if (address != nullptr || size == 0) log_release(old, before);
  return logged(address, size, caller());
}

// The C library's calls realloc, which logs. An allocator's own, such as mimalloc's, would not.
AMDMEM_HOOK(void*, reallocarray, (void* old, size_t count, size_t size)) {
  size_t bytes = 0;
  if (!__builtin_mul_overflow(count, size, &bytes)) return std::realloc(old, bytes);
  errno = ENOMEM;
  return nullptr;
}

AMDMEM_HOOK(void, free, (void* address)) {
  if (address == nullptr && !saw_null_freed) saw_null_freed = true;
  if (address == nullptr || is_from_arena(address)) return;
  const Next& next = next_allocator().of_free;
  log_release(address, now());
  next.call<void>(address);
}

AMDMEM_HOOK(int, posix_memalign, (void** address, size_t alignment, size_t size)) {
  const int code = next_allocator().of_posix_memalign.call<int>(address, alignment, size);
  if (code == 0) log_allocation(*address, size, caller());
  return code;
}

AMDMEM_HOOK(int, dlclose, (void* library)) {
  const int code = next_allocator().of_dlclose.call<int>(library);
  forget_unwind_rules();
  return code;
}

// AddressSanitizer would refuse to start behind another library. A program's own defaults win.
AMDMEM_HOOK(const char*, __asan_default_options, ()) { return "verify_asan_link_order=0"; }

#define AMDMEM_ALLOCATOR(symbol, parameters, ...)                 \
  AMDMEM_HOOK(void*, symbol, parameters) {                        \
    const Next& next = next_allocator().of_##symbol;              \
    return logged(next.call<void*>(__VA_ARGS__), size, caller()); \
  }
AMDMEM_ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), alignment, size)
AMDMEM_ALLOCATOR(memalign, (size_t alignment, size_t size), alignment, size)
AMDMEM_ALLOCATOR(valloc, (size_t size), size)
AMDMEM_ALLOCATOR(pvalloc, (size_t size), size)

#define AMDMEM_OPERATOR(Result, hooked, symbol, parameters, ...) \
  AMDMEM_HOOK(Result, symbol, parameters) {                      \
    const Next& next = next_allocator().of_##symbol;             \
    return hooked(next, __VA_ARGS__);                            \
  }
// Each comes for one object and for an array.
#define AMDMEM_NEW(suffix, ...)                                  \
  AMDMEM_OPERATOR(void*, hooked_new, _Znwm##suffix, __VA_ARGS__) \
  AMDMEM_OPERATOR(void*, hooked_new, _Znam##suffix, __VA_ARGS__)
#define AMDMEM_DELETE(suffix, ...)                                  \
  AMDMEM_OPERATOR(void, hooked_delete, _ZdlPv##suffix, __VA_ARGS__) \
  AMDMEM_OPERATOR(void, hooked_delete, _ZdaPv##suffix, __VA_ARGS__)

using Align = std::align_val_t;
using Nothrow = const std::nothrow_t*;
AMDMEM_NEW(, (size_t size), size)
AMDMEM_NEW(RKSt9nothrow_t, (size_t size, Nothrow tag), size, tag)
AMDMEM_NEW(St11align_val_t, (size_t size, Align align), size, align)
AMDMEM_NEW(St11align_val_tRKSt9nothrow_t, (size_t size, Align align, Nothrow tag), size, align, tag)
AMDMEM_DELETE(, (void* address), address)
AMDMEM_DELETE(m, (void* address, size_t size), address, size)
AMDMEM_DELETE(RKSt9nothrow_t, (void* address, Nothrow tag), address, tag)
AMDMEM_DELETE(St11align_val_t, (void* address, Align align), address, align)
AMDMEM_DELETE(mSt11align_val_t, (void* address, size_t size, Align align), address, size, align)
AMDMEM_DELETE(St11align_val_tRKSt9nothrow_t, (void* address, Align align, Nothrow tag), address,
              align, tag)

}  // namespace amdmem::heap
