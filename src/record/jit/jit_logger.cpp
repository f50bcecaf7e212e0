#include "record/jit/jit_logger.h"

#include <sys/mman.h>

#include "amdmem/base/text.h"
#include "amdmem/x86/instruction.h"
#include "record/tasks/binaries.h"
#include "record/tasks/procfs.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

using perfdata::JitCode;

// Code is copied at this many samples, and until the file has this much of it.
constexpr uint32_t kHotCodeSamples = 8;
constexpr uint64_t kMostCodeCopied = 32 << 20;
// A JVM reuses the space of code that it has thrown away. In nanoseconds.
constexpr uint64_t kCodeTrustedFor = 250'000'000;
constexpr size_t kMostPlacesCounted = 1 << 16;

}  // namespace

void JitLogger::note(const perfdata::SideBand& side_band, const Binary* binary) {
  if (const auto* map = std::get_if<perfdata::MmapRecord>(&side_band.record)) {
    if (map->cpumode != PERF_RECORD_MISC_USER || (map->prot & PROT_EXEC) == 0) return;
    if (binary == nullptr && !map->path.starts_with('[')) runtimes_.try_emplace(map->pid);
    if (binary == nullptr || !base_name(map->path).starts_with("libjvm.so")) return;
    Runtime& runtime = runtimes_[map->pid];
    runtime.library = binary;
    runtime.library_start = map->start;
    runtime.library_offset = map->page_offset;
  } else if (const auto* comm = std::get_if<perfdata::CommRecord>(&side_band.record)) {
    if (comm->exec) runtimes_.erase(comm->pid);
  } else if (const auto* task = std::get_if<perfdata::TaskRecord>(&side_band.record)) {
    if (task->exit && !processes_.knows(task->pid)) runtimes_.erase(task->pid);
    if (!task->exit && runtimes_.contains(task->parent_pid)) runtimes_.try_emplace(task->pid);
  }
}

JitLogger::Runtime* JitLogger::runtime_at(uint32_t pid, uint64_t ip) {
  const auto runtime = runtimes_.find(pid);
  if (runtime == runtimes_.end()) return nullptr;
  const ProcessTable::Mapping* mapping = processes_.mapping_at(pid, ip);
  if (mapping == nullptr || mapping->binary != nullptr || (mapping->origin->prot & PROT_EXEC) == 0)
    return nullptr;
  if (runtime->second.library != nullptr && !runtime->second.heap) attach(pid, runtime->second);
  return &runtime->second;
}

// A JVM that is still starting cannot be read yet, so a failure is tried again now and then.
void JitLogger::attach(uint32_t pid, Runtime& runtime) {
  constexpr uint64_t kPause = 1'000'000'000;
  const uint64_t now = monotonic_time();
  if (now < runtime.next_attempt) return;
  runtime.next_attempt = now + (runtime.next_attempt == 0 ? kPause / 10 : kPause);
  const symbols::ElfFile* library = runtime.library->code();
  const auto address =
      library != nullptr ? library->address_of(runtime.library_offset) : std::nullopt;
  if (!address) return;
  try {
    if (!runtime.jvm)
      runtime.jvm = std::make_unique<HotSpot>(pid, *library, runtime.library_start - *address);
    runtime.heap = std::make_unique<JavaHeap>(*runtime.jvm);
    has_collected(runtime);
  } catch (const HotSpot::Unreadable&) {
    // It gives no names.
  }
}

bool JitLogger::has_collected(Runtime& runtime) {
  try {
    if (!runtime.heap->has_collected()) return false;
  } catch (const HotSpot::Unreadable&) {
    // It has ended.
  }
  runtime.unmoved_since = monotonic_time();
  runtime.lines.clear();
  return true;
}

void JitLogger::start_batch() {
  naming_time_ = 0;
  for (auto& [pid, runtime] : runtimes_) {
    if (runtime.heap) has_collected(runtime);
  }
}

void JitLogger::forget_written() {
  bytes_written_ = 0;
  for (auto& [pid, runtime] : runtimes_) {
    runtime.code.clear();
    runtime.samples_by_stretch.clear();
    runtime.lines.clear();
  }
}

void JitLogger::note(const perfdata::Event& event, const perfdata::Sample& sample) {
  if (runtimes_.empty()) return;
  for (size_t frame = 0; frame < sample.callchain.size(); ++frame) {
    Runtime* runtime = runtime_at(sample.pid, sample.callchain[frame]);
    if (runtime != nullptr && runtime->jvm && sample.callchain[frame] != sample.ip)
      note_method(*runtime, sample.callchain[frame], sample.time);
  }
  Runtime* runtime = runtime_at(sample.pid, sample.ip);
  if (runtime == nullptr) return;
  note_code(sample.pid, *runtime, sample.ip, sample.time);
  if (!runtime->heap) return;
  note_access(*runtime, sample.tid, sample.addr, sample.time);
  for_each_neighbour(event, sample, [&](const perfdata::Access& near) {
    note_access(*runtime, sample.tid, near.address, sample.time);
  });
}

void JitLogger::note(const perfdata::WatchRound& round) {
  for (const perfdata::WatchHit& hit : round.hits) {
    Runtime* runtime = runtime_at(hit.pid, hit.ip);
    if (runtime == nullptr || !runtime->jvm) continue;
    note_method(*runtime, hit.ip, round.time);
    if (runtime->heap) note_access(*runtime, hit.tid, hit.address, round.time);
  }
}

void JitLogger::note_code(uint32_t pid, Runtime& runtime, uint64_t ip, uint64_t time) {
  runtime.jvm ? note_method(runtime, ip, time) : note_nameless_code(pid, runtime, ip);
}

void JitLogger::note_method(Runtime& runtime, uint64_t ip, uint64_t time) {
  auto known = runtime.code.upper_bound(ip);
  const bool is_known = known != runtime.code.begin() && ip < (--known)->second.end;
  try {
    if (!is_known || time > known->second.checked_at + kCodeTrustedFor) {
      const JitCode code = runtime.jvm->code_at(ip);
      const uint64_t end = code.start + code.size;
      if (!is_known || known->first != code.start || known->second.end != end ||
          known->second.name != code.name) {
        if (is_known) runtime.code.erase(known);
        runtime.code.erase(runtime.code.lower_bound(code.start), runtime.code.lower_bound(end));
        known = runtime.code.emplace(code.start, KnownCode{.end = end, .name = code.name}).first;
        write_(runtime.jvm->pid(), code);
      }
      known->second.checked_at = time;
    }
    const auto& [start, method] = *known;
    if (++known->second.samples != kHotCodeSamples || bytes_written_ > kMostCodeCopied ||
        method.end - start > perfdata::kMostJitBytes)
      return;
    bytes_written_ += method.end - start;
    write_(runtime.jvm->pid(), JitCode{start, method.end - start, method.name, start,
                                       runtime.jvm->bytes(start, method.end - start)});
  } catch (const HotSpot::Unreadable&) {
    // The code has been thrown away, or the JVM has ended.
  }
}

void JitLogger::note_nameless_code(uint32_t pid, Runtime& runtime, uint64_t ip) {
  // Bytes each way: of instructions, and of the copy, which may then hold a function that a perf
  // map gives.
  constexpr uint64_t kDecoded = 2 << 10, kCopied = 8 << 10, kStretch = 256;
  const auto after = runtime.code.upper_bound(ip);
  const uint64_t previous_end = after != runtime.code.begin() ? std::prev(after)->second.end : 0;
  if (ip < previous_end || bytes_written_ > kMostCodeCopied || !processes_.is_64_bit(pid)) return;
  if (runtime.samples_by_stretch.size() > kMostPlacesCounted) runtime.samples_by_stretch.clear();
  if (++runtime.samples_by_stretch[ip / kStretch] % kHotCodeSamples != 0) return;
  JitCode code{.bytes_start = std::max(ip - std::min(ip, kCopied),
                                       processes_.mapping_at(pid, ip)->origin->start)};
  code.bytes = read_memory(pid, code.bytes_start, ip + kCopied);
  if (code.bytes_start + code.bytes.size() <= ip) return;
  const uint64_t from = std::max({ip - std::min(ip, kDecoded), code.bytes_start, previous_end});
  const uint64_t to =
      std::min(ip + kDecoded, after != runtime.code.end() ? after->first : UINT64_MAX);
#if AMDMEM_HAS_X86
  const auto [first, end] = x86::instructions_around(
      bytes_of(std::string_view(code.bytes).substr(from - code.bytes_start, to - from)), ip - from);
#else
  const uint64_t first = 0, end = to - from;
#endif
  if (from + end <= ip) return;
  code.start = from + first;
  code.size = end - first;
  runtime.code[code.start].end = code.start + code.size;
  bytes_written_ += code.bytes.size();
  write_(pid, code);
}

// An access from before the latest collection says nothing of what lies at its address now.
void JitLogger::note_access(Runtime& runtime, uint32_t tid, uint64_t address, uint64_t time) {
  constexpr uint32_t kChangesToName = 2, kNamed = UINT32_MAX;
  constexpr uint64_t kMostNamingTime = 2'000'000;
  if (!runtime.heap->contains(address) || time < runtime.unmoved_since) return;
  if (runtime.lines.size() > kMostPlacesCounted) runtime.lines.clear();
  const uint64_t line = address / perfdata::kManagedLineSize * perfdata::kManagedLineSize;
  LineUse& use = runtime.lines[line];
  if (use.changes == kNamed) return;
  use.changes += std::exchange(use.tid, tid) != tid;
  if (use.changes < kChangesToName || naming_time_ > kMostNamingTime) return;
  use.changes = kNamed;
  const uint64_t start = monotonic_time();
  try {
    const std::vector<perfdata::ManagedObject> objects = runtime.heap->objects_in(line);
    if (!has_collected(runtime)) {
      for (const perfdata::ManagedObject& object : objects) write_(runtime.jvm->pid(), object);
    }
  } catch (const HotSpot::Unreadable&) {
    // The line stays nameless.
  }
  naming_time_ += monotonic_time() - start;
}

}  // namespace amdmem::record
