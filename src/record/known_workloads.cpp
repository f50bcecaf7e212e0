#include "amdmem/record/known_workloads.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <thread>

#include "amdmem/base/error.h"
#include "record/runs/placements.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record::known {
namespace {

#if AMDMEM_HAS_X86
// In assembly, so that the accesses are the same however amdmem was built.
#define AMDMEM_LOADS \
  "mov 0x10(%1), %%rax; mov 0x64(%1), %%edx; movzwl 0xba(%1), %%eax; movzbl 0xf3(%1), %%edx;"
#define AMDMEM_STORES \
  "mov %%rax, 0x10(%1); mov %%edx, 0x64(%1); mov %%ax, 0xba(%1); mov %%dl, 0xf3(%1);"
#define AMDMEM_REPEAT(body, times, address) \
  uint64_t left = times;                    \
  asm volatile("1:" body "dec %0; jnz 1b"   \
               : "+&r"(left)                \
               : "r"(address)               \
               : "rax", "rdx", "memory", "cc")

void load_slots(uint64_t base) {
  AMDMEM_REPEAT(AMDMEM_LOADS AMDMEM_LOADS AMDMEM_LOADS, 200'000, base);
}
void store_slots(uint64_t base) {
  AMDMEM_REPEAT(AMDMEM_STORES AMDMEM_STORES AMDMEM_STORES, 200'000, base);
}
// In turn, since a timer would hardly ever land on the faster kind.
void load_and_store_slots(uint64_t base) {
  load_slots(base);
  store_slots(base);
}

// IBS calls the add a load, and a recording without a store supports no verdict.
void add_to_counter(uint64_t counter) {
  uint64_t left = 50'000, own = 0;
  asm volatile("1: lock incq (%2); mov %0, %1; dec %0; jnz 1b"
               : "+&r"(left), "=m"(own)
               : "r"(counter)
               : "memory", "cc");
}

// A line of each quarter at a time. The next wait for these, and no prefetcher can guess them.
void walk_at_random(uint64_t base) {
  static_assert(kWalkBytes == 4 * (64 << (64 - 44)));
  static uint64_t state = 1;
  uint64_t left = 10'000;
  asm volatile(
      "1: imul %3, %1; inc %1; mov %1, %%rdx; shr $44, %%rdx; shl $6, %%rdx;"
      "add (%2,%%rdx), %1; add 0x4000000(%2,%%rdx), %1;"
      "add 0x8000000(%2,%%rdx), %1; add 0xc000000(%2,%%rdx), %1; dec %0; jnz 1b"
      : "+&r"(left), "+&r"(state)
      : "r"(base), "r"(uint64_t{6364136223846793005})
      : "rdx", "memory", "cc");
}
#undef AMDMEM_LOADS
#undef AMDMEM_STORES
#undef AMDMEM_REPEAT

void keep_at(void (*step)(uint64_t), uint64_t address) {
  for (const uint64_t end = own_cpu_time() + uint64_t(kSeconds * 1e9); own_cpu_time() < end;)
    step(address);
}

void count_on_two_cores(uint64_t distance) {
  const std::vector<uint32_t> cpus = two_cores();
  if (cpus.size() < 2) throw Error("this workload needs two cores", "allow it more CPUs");
  const auto count = [&](size_t index) {
    set_affinity(0, {cpus[index]});
    keep_at(add_to_counter, kMemory + index * distance);
  };
  const std::jthread other(count, 1);
  count(0);
}
#endif

}  // namespace

const std::vector<std::string>& workload_names() {
  static const std::vector<std::string> kNames{"loads",        "stores", "mixed", "false-sharing",
                                               "true-sharing", "padded", "walk"};
  return kNames;
}

void run_workload([[maybe_unused]] std::string_view name) {
#if AMDMEM_HAS_X86
  const size_t size = name == "walk" ? kWalkBytes : 4096;
  if (::mmap(reinterpret_cast<void*>(kMemory), size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_FIXED_NOREPLACE, -1,
             0) != reinterpret_cast<void*>(kMemory))
    throw system_error("cannot map the workload's memory", errno);
  if (name == "loads") return keep_at(load_slots, kMemory);
  if (name == "stores") return keep_at(store_slots, kMemory);
  if (name == "mixed") return keep_at(load_and_store_slots, kMemory);
  if (name == "walk") return keep_at(walk_at_random, kMemory);
  count_on_two_cores(name == "true-sharing" ? 0 : name == "false-sharing" ? 8 : 1024);
#else
  throw Error("the self-test's workloads are for x86-64", "run it on an x86-64 machine");
#endif
}

std::vector<uint32_t> two_cores() {
  std::vector<uint32_t> cpus = read_placements().one_per_core;
  cpus.resize(std::min<size_t>(cpus.size(), 2));
  return cpus;
}

}  // namespace amdmem::record::known
