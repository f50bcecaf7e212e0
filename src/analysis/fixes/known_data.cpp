#include "analysis/fixes/known_data.h"

#include <algorithm>

#include "amdmem/base/text.h"

namespace amdmem::analysis {
namespace {

constexpr KnownData kKnownData[] = {
    {.owner = Owner::kCompiler,
     .data = "__llvm_prf_cnts __profc_* __llvm_gcov_ctr* __gcov0.* __sancov_*",
     .what = "the counters that the compiler added for coverage or profiling",
     .cure = "Measure a build without `--coverage`, `-fprofile-generate` or "
             "`-fprofile-instr-generate`. There is nothing to change in the source."},
    {.code = "rand random __random* random_r srandom",
     .data = "randtbl unsafe_state",
     .entry_points = "rand random",
     .what = "the one generator behind `rand`",
     .cure = "Give each thread a generator of its own: `rand_r` with a seed for each, or a "
             "`thread_local` engine."},
    {.code = "drand48* erand48* __erand48* lrand48* mrand48* __drand48* __nrand48*",
     .data = "__libc_drand48_data",
     .entry_points = "drand48 lrand48 mrand48",
     .what = "the one generator behind `drand48`",
     .cure = "Give each thread a generator of its own, with `drand48_r`."},
    {.code = "malloc calloc realloc free cfree __libc_malloc __libc_calloc __libc_realloc "
             "__libc_free _int_malloc _int_free* _int_realloc malloc_consolidate unlink_chunk*",
     .data = "main_arena malloc_state",
     .entry_points = "malloc calloc realloc free",
     .what = "an arena of `malloc`",
     .cure = "Free each block on the thread that allocated it, or allocate less often. Or try "
             "another allocator, such as jemalloc or mimalloc, with `LD_PRELOAD`."},
    {.code = "_IO_* __vfprintf* vfprintf fputc fputs fwrite putc putchar puts getc fgetc fread "
             "flockfile",
     .data = "_IO_*",
     .entry_points = "printf fprintf puts fputs fputc putc putchar fwrite",
     .what = "a stdio stream and its lock",
     .cure = "Let each thread format into a buffer of its own and write that at once, or give each "
             "thread its own stream."},
    {.code = "std::locale::*",
     .data = "std::locale::*",
     .what = "the reference counts of the C++ locale, which every new stream copies",
     .cure = "Make one stream for each thread and reuse it, or format with `std::to_chars`."},
    {.code = "libgomp* libomp*",
     .what = "the OpenMP runtime's barriers and work counters",
     .cure = "Give each parallel region and each chunk more work, as with a larger chunk size in "
             "`schedule`, and use `reduction` in place of `critical`."},
    {.owner = Owner::kRuntime,
     .code = "runtime.chansend* runtime.chanrecv* runtime.selectgo runtime.selectnb* runtime.send "
             "runtime.recv",
     .data = "runtime.hchan hchan<* runtime.sudog",
     .what = "a Go channel and its lock",
     .cure = "Send batches, such as a slice of a few hundred items, or spread the work over "
             "several channels."},
    {.owner = Owner::kRuntime,
     .code = "runtime.mallocgc* runtime.gc* runtime.scanobject runtime.greyobject runtime.(*m*",
     .data = "runtime.mheap* runtime.gcController runtime.work runtime.mspan runtime.mcentral",
     .what = "Go's allocator and collector",
     .cure = "Allocate less often: reuse objects, as with `sync.Pool`, or raise `GOGC`."},
    {.owner = Owner::kRuntime,
     .code = "runtime.schedule runtime.findRunnable runtime.runq* runtime.stealWork runtime.lock2 "
             "runtime.unlock2 runtime.casgstatus runtime.ready runtime.wakep runtime.sem*",
     .data = "runtime.*",
     .what = "Go's scheduler",
     .cure = "Block and wake goroutines less often, by handing each more work at a time."},
    {.owner = Owner::kRuntime,
     .code = "libjvm.so",
     .what = "data of the JVM itself, such as its collector's",
     .cure = "There is nothing to pad. Allocate less, give the JVM a larger heap, or run fewer "
             "collector threads with `-XX:ParallelGCThreads`."},
};

constexpr KnownData kOtherLibraryData{
    .what = "a library's own data",
    .cure =
        "Its layout is the library's. Call it less often, from fewer threads, or through a "
        "function that takes each thread's own state."};

constexpr KnownData kCardTable{
    .owner = Owner::kRuntime,
    .what =
        "the JVM's card table, where each store of a reference marks a byte, and one line "
        "covers 32 KB of the heap",
    .cure =
        "Run with `-XX:+UseCondCardMark`, which marks a card only once, or with G1. Padding "
        "the fields will not help."};

}  // namespace

std::span<const KnownData> known_data() { return kKnownData; }
const KnownData& other_library_data() { return kOtherLibraryData; }
const KnownData& card_table() { return kCardTable; }

bool lists(std::string_view list, std::string_view name) {
  // glibc's debug symbols have these inner names and versions.
  if (name.starts_with("__GI_")) name.remove_prefix(5);
  name = name.substr(0, name.find('@'));
  const auto patterns = split(list, ' ');
  return !name.empty() && std::any_of(patterns.begin(), patterns.end(), [&](std::string_view one) {
    return one.ends_with('*') ? name.starts_with(one.substr(0, one.size() - 1)) : name == one;
  });
}

std::string_view owner_name(Owner owner) {
  constexpr std::string_view kNames[] = {"program", "library", "runtime", "compiler"};
  return kNames[static_cast<size_t>(owner)];
}

}  // namespace amdmem::analysis
