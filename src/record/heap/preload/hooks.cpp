#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

#include "record/heap/preload/log_writer.h"

// Each hook calls the next definition of its own name, whichever allocator that is.
namespace amdmem::heap {
namespace {

void* base_of(void* function) {
  Dl_info info{};
  return ::dladdr(function, &info) != 0 ? info.dli_fbase : nullptr;
}

class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  // Null if there is none, or while it is being looked up: old versions of dlsym allocate.
  void* find(bool may_be_reentered = false) {
    if (found_) return function_;
    if (looking_.exchange(true) && may_be_reentered) return nullptr;
    function_ = ::dlsym(RTLD_NEXT, name_);
    found_ = true;
    return function_;
  }

  template <class Result, class... Args>
  Result call(Args... args) {
    return reinterpret_cast<Result (*)(Args...)>(find())(args...);
  }

 private:
  const char* name_;
  std::atomic<void*> function_ = nullptr;
  std::atomic<bool> looking_ = false, found_ = false;
};

constinit Next next_malloc("malloc");

void* logged(void* address, size_t size, Caller from) {
  log_allocation(address, size, from);
  return address;
}

// The C++ library's operators call malloc and free, which log. An allocator's own do not.
class NextOperator : public Next {
 public:
  using Next::Next;

  bool bypasses_malloc() {
    if (bypasses_ < 0) bypasses_ = base_of(find()) == base_of(next_malloc.find());
    return bypasses_ != 0;
  }

 private:
  std::atomic<int> bypasses_ = -1;
};

// For a C++ library that was loaded privately, by dlopen, where RTLD_NEXT does not reach.
template <class... Extra>
void* new_through_malloc(size_t size, Extra... extra) {
  size_t alignment = 0;
  bool may_fail = false;
  [[maybe_unused]] const auto note = [&]<class T>(T value) {
    if constexpr (std::is_same_v<T, std::align_val_t>) alignment = static_cast<size_t>(value);
    may_fail = may_fail || std::is_pointer_v<T>;
  };
  (note(extra), ...);
  void* address = alignment != 0 ? std::aligned_alloc(alignment, size) : std::malloc(size);
  if (address != nullptr || may_fail) return address;
  void* library = ::dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  void* thrower = library != nullptr ? ::dlsym(library, "_ZSt17__throw_bad_allocv") : nullptr;
  if (thrower != nullptr) reinterpret_cast<void (*)()>(thrower)();
  std::abort();
}

template <class... Extra>
[[gnu::always_inline]] inline void* hooked_new(NextOperator& next, size_t size, Extra... extra) {
  if (next.find() == nullptr) return new_through_malloc(size, extra...);
  if (!next.bypasses_malloc()) return next.call<void*>(size, extra...);
  return logged(next.call<void*>(size, extra...), size, caller());
}

template <class... Extra>
void hooked_delete(NextOperator& next, void* address, Extra... extra) {
  if (next.find() == nullptr) return std::free(address);
  if (next.bypasses_malloc()) log_release(address, now());
  next.call<void>(address, extra...);
}

}  // namespace

// The hooks get their symbols' names as labels, so that no header's declarations matter.
#define AMDMEM_HOOK(Result, symbol, parameters)                                \
  [[gnu::visibility("default")]] Result hook_##symbol parameters asm(#symbol); \
  Result hook_##symbol parameters

AMDMEM_HOOK(void*, malloc, (size_t size)) {
  return logged(next_malloc.call<void*>(size), size, caller());
}

AMDMEM_HOOK(void*, calloc, (size_t count, size_t size)) {
  static constinit Next next("calloc");
  if (next.find(true) == nullptr) return nullptr;
  return logged(next.call<void*>(count, size), count * size, caller());
}

AMDMEM_HOOK(void*, realloc, (void* old, size_t size)) {
  static constinit Next next("realloc");
  const uint64_t before = now();
  void* address = next.call<void*>(old, size);
  if (address != nullptr || size == 0) log_release(old, before);
  return logged(address, size, caller());
}

AMDMEM_HOOK(void, free, (void* address)) {
  static constinit Next next("free");
  if (address == nullptr) return;
  log_release(address, now());
  next.call<void>(address);
}

AMDMEM_HOOK(int, posix_memalign, (void** address, size_t alignment, size_t size)) {
  static constinit Next next("posix_memalign");
  const int code = next.call<int>(address, alignment, size);
  if (code == 0) log_allocation(*address, size, caller());
  return code;
}

AMDMEM_HOOK(int, dlclose, (void* library)) {
  static constinit Next next("dlclose");
  const int code = next.call<int>(library);
  forget_unwind_rules();
  return code;
}

#define AMDMEM_ALLOCATOR(symbol, parameters, ...)                 \
  AMDMEM_HOOK(void*, symbol, parameters) {                        \
    static constinit Next next(#symbol);                          \
    return logged(next.call<void*>(__VA_ARGS__), size, caller()); \
  }
AMDMEM_ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), alignment, size)
AMDMEM_ALLOCATOR(memalign, (size_t alignment, size_t size), alignment, size)
AMDMEM_ALLOCATOR(valloc, (size_t size), size)
AMDMEM_ALLOCATOR(pvalloc, (size_t size), size)

#define AMDMEM_OPERATOR(Result, hooked, symbol, parameters, ...) \
  AMDMEM_HOOK(Result, symbol, parameters) {                      \
    static constinit NextOperator next(#symbol);                 \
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
