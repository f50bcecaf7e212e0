#include "record/heap/preload/next_allocator.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstdint>

#include "record/heap/preload/log_writer.h"

// Every sanitizer that has an allocator defines this.
extern "C" [[gnu::weak, gnu::visibility("default")]] size_t
__sanitizer_get_current_allocated_bytes();  // NOLINT: their name

namespace amdmem::heap {
namespace {

constexpr size_t kArenaAlignment = 16;

constinit NextAllocator next_ones, stand_ins;
enum class Stage { kUntouched, kLookingUp, kReady } stage;
alignas(kArenaAlignment) char arena[1 << 14];
size_t arena_used;

void* arena_malloc(size_t size) {
  if (size >= sizeof arena - arena_used) return nullptr;
  void* address = arena + arena_used;
  arena_used += size / kArenaAlignment * kArenaAlignment + kArenaAlignment;
  return address;
}

void* arena_calloc(size_t count, size_t size) { return arena_malloc(count * size); }
void* arena_realloc(void* old, size_t size) {
  return old == nullptr ? arena_malloc(size) : nullptr;
}
void arena_free(void* /*address*/) {}

void* base_of(void* function) {
  Dl_info info{};
  return ::dladdr(function, &info) != 0 ? info.dli_fbase : nullptr;
}

void look_up(Next& next) {
  const bool is_operator = next.name[0] == '_';
  // A C program has none of them.
  if (is_operator && &next != &next_ones.of__Znwm && next_ones.of__Znwm.function == nullptr) return;
  next.function = ::dlsym(RTLD_NEXT, next.name);
  next.bypasses_malloc = is_operator && next.function != nullptr &&
                         base_of(next.function) == base_of(next_ones.of_malloc.function);
}

void look_up_all() {
  const int kept_errno = errno;
  stand_ins.of_malloc.function = reinterpret_cast<void*>(arena_malloc);
  stand_ins.of_calloc.function = reinterpret_cast<void*>(arena_calloc);
  stand_ins.of_realloc.function = reinterpret_cast<void*>(arena_realloc);
  stand_ins.of_free.function = reinterpret_cast<void*>(arena_free);
  stage = Stage::kLookingUp;
#define AMDMEM_LOOK_UP(symbol) look_up(next_ones.of_##symbol);
  AMDMEM_HOOKED_NAMES(AMDMEM_LOOK_UP)
#undef AMDMEM_LOOK_UP
  // A look-up that succeeds forgets the failure of an earlier one.
  look_up(next_ones.of_free);
  // A sanitizer may still be starting, and has hooks in all that logging would call.
  set_obstacle(__sanitizer_get_current_allocated_bytes != nullptr ? Obstacle::kSanitizer
                                                                  : Obstacle::kNone);
  stage = Stage::kReady;
  errno = kept_errno;
}

}  // namespace

const NextAllocator& next_allocator() {
  if (stage == Stage::kUntouched) look_up_all();
  return stage == Stage::kReady ? next_ones : stand_ins;
}

bool is_from_arena(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(arena) < sizeof arena;
}

}  // namespace amdmem::heap
