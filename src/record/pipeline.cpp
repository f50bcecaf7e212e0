#include "record/pipeline.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "amdmem/perfdata/encode.h"
#include "record/jit/jit_logger.h"
#include "record/pacing/pacer.h"
#include "record/tasks/moved_text.h"
#include "record/watch/busy_threads.h"
#include "record/watch/recent_traps.h"
#include "record/watch/suspects.h"

namespace amdmem::record {
namespace {

using namespace perfdata;

// Every event that amdmem opens begins its samples with IP, TID and TIME.
constexpr size_t kTimeOffset = 24;

Record record_at(const std::vector<std::byte>& records, size_t offset) {
  const Bytes rest = Bytes(records).subspan(offset);
  const size_t size = rest.size() < 8 ? 0 : load<perf_event_header>(rest.data()).size;
  if (size < 8 || size > rest.size()) [[unlikely]] {
    throw Error("a ring holds a damaged record", "report this as a bug in amdmem");
  }
  return {rest.first(size)};
}

bool is_sample(Record record) {
  return record.type() == PERF_RECORD_SAMPLE && record.bytes.size() >= kTimeOffset + 8;
}

uint64_t sample_time(Record record) { return load<uint64_t>(record.bytes.data() + kTimeOffset); }

bool is_code_without_file(const MmapRecord* map, const Binary* binary) {
  return map != nullptr && binary == nullptr && (map->prot & PROT_EXEC) != 0 &&
         map->cpumode == PERF_RECORD_MISC_USER && !map->path.starts_with('[');
}

std::optional<uint32_t> process_in(const SideBand& side_band) {
  if (const auto* map = std::get_if<MmapRecord>(&side_band.record)) {
    return map->pid == kNone ? std::nullopt : std::optional(map->pid);
  }
  if (const auto* comm = std::get_if<CommRecord>(&side_band.record)) return comm->pid;
  if (const auto* task = std::get_if<TaskRecord>(&side_band.record)) return task->pid;
  return std::nullopt;
}

}  // namespace

Pipeline::Pipeline(const std::vector<Input>& inputs, Options options, ProcessTable& processes,
                   CodeReader& code, RecordingOutput& output, Diagnostics& diagnostics)
    : options_(std::move(options)),
      processes_(processes),
      code_(code),
      output_(output),
      diagnostics_(diagnostics),
      binaries_(diagnostics),
      room_(output.room()) {
  for (const Input& input : inputs) queues_.push_back({input});
}

void Pipeline::describe(std::vector<SideBand> records) {
  // Code without a file goes last, since it is told by what is mapped around it.
  std::vector<Notice> last;
  for (SideBand& record : records) {
    const auto* map = std::get_if<MmapRecord>(&record.record);
    Binary* binary = map != nullptr ? binaries_.find(*map, UINT64_MAX) : nullptr;
    const bool waits = is_code_without_file(map, binary);
    Notice notice{std::move(record), 0, binary};
    waits ? last.push_back(std::move(notice)) : release_notice(notice);
  }
  for (Notice& notice : last) release_notice(notice);
}

bool Pipeline::take(size_t input, std::vector<std::byte>& records) {
  bool has_samples = false;
  Queue& queue = queues_[input];
  for (size_t at = 0; at < records.size();) {
    const Record record = record_at(records, at);
    at += record.bytes.size();
    has_samples = has_samples || is_sample(record) || record.type() == PERF_RECORD_LOST;
    if (is_sample(record)) {
      latest_seen_ = std::max(latest_seen_, sample_time(record));
    } else {
      take_other(queue, record);
    }
  }
  if (queue.later_records.empty()) {
    queue.later_records.swap(records);
  } else {
    append_bytes(queue.later_records, records);
  }
  return has_samples;
}

void Pipeline::take_other(Queue& queue, Record record) {
  const perf_event_attr& attr = queue.input.attr;
  if (auto side_band = decode_side_band(attr, record)) {
    latest_seen_ = std::max(latest_seen_, side_band->time);
    const auto* comm = std::get_if<CommRecord>(&side_band->record);
    if (comm != nullptr && comm->exec && comm->pid == options_.command_pid && exec_time_ == 0) {
      exec_time_ = side_band->time;
    }
    const auto* map = std::get_if<MmapRecord>(&side_band->record);
    Binary* binary = map != nullptr ? binaries_.find(*map, side_band->time) : nullptr;
    notices_.push_back({std::move(*side_band), queue.input.cpu, binary});
    return;
  }
  ByteCursor body(record.body(), "a ring's record");
  if (record.type() == PERF_RECORD_LOST || record.type() == PERF_RECORD_LOST_SAMPLES) {
    if (record.type() == PERF_RECORD_LOST) body.skip(8);
    const uint64_t count = body.u64();
    queue.lost += count;
    write_lost(queue, count);
  } else if (record.type() == PERF_RECORD_THROTTLE || record.type() == PERF_RECORD_UNTHROTTLE) {
    counts_.throttles += record.type() == PERF_RECORD_THROTTLE;
    const Event& event = output_.events()[queue.input.event];
    SampleId id = decode_sample_id(attr, record);
    id.id = event.ids[0];
    const std::array words{body.u64(), id.id, id.id};
    encode_record(event.attr, record.type(), 0, std::as_bytes(std::span(words)), id, block_);
  }
}

void Pipeline::write_lost(const Queue& queue, uint64_t count) {
  const Event& event = output_.events()[queue.input.event];
  counts_.lost += count;
  encode_lost(event.attr, count, {0, 0, queue.input.cpu, released_time_, event.ids[0]}, block_);
}

void Pipeline::settle_lost(size_t input, uint64_t total) {
  if (total > queues_[input].lost) write_lost(queues_[input], total - queues_[input].lost);
}

void Pipeline::end_drain(bool is_last) {
  const uint64_t until = is_last ? latest_seen_ : safe_time_;
  safe_time_ = latest_seen_;
  std::stable_sort(notices_.begin(), notices_.end(), [](const Notice& left, const Notice& right) {
    return left.side_band.time < right.side_band.time;
  });
  auto notice = notices_.begin();
  for (; notice != notices_.end() && notice->side_band.time <= until; ++notice) {
    if (notice->side_band.time > 0) release_samples(notice->side_band.time - 1);
    release_notice(*notice);
  }
  notices_.erase(notices_.begin(), notice);
  release_samples(until);
  if (options_.traps != nullptr) options_.traps->forget_before(until);
  if (options_.pacer != nullptr) options_.pacer->forget_before(until);
  write_block();
  output_.end_drain();
}

void Pipeline::release_samples(uint64_t until) {
  for (Queue& queue : queues_) {
    while (queue.next < queue.records.size() || !queue.later_records.empty()) {
      if (queue.next == queue.records.size()) {
        queue.records.swap(queue.later_records);
        queue.later_records.clear();
        queue.next = 0;
      }
      const Record record = record_at(queue.records, queue.next);
      if (is_sample(record)) {
        if (sample_time(record) > until) break;
        release_sample(queue, record);
      }
      queue.next += record.bytes.size();
    }
  }
  released_time_ = until;
}

bool Pipeline::is_wanted(Queue& queue, const Sample& sample) {
  if (options_.tasks) {
    const bool before_exec = sample.pid == options_.command_pid && sample.time < exec_time_;
    if (before_exec || !options_.tasks->has_thread(sample.pid, sample.tid)) return false;
  }
  // A lost record may have been the one that announced a process.
  if ((options_.looks_up_strangers || counts_.lost != 0) && !processes_.knows(sample.pid) &&
      sample.cpumode() == PERF_RECORD_MISC_USER) {
    std::vector<SideBand> records = describe_process(sample.pid);
    for (SideBand& record : records) record.time = sample.time;
    describe(std::move(records));
    processes_.mark_known(sample.pid);
  }
  return !queue.input.may_sample_twice ||
         queue.chosen_event.try_emplace(sample.tid, sample.id).first->second == sample.id;
}

void Pipeline::release_sample(Queue& queue, Record record) {
  if (is_full()) return;
  const Input& input = queue.input;
  decode_sample(input.attr, record, sample_);
  sample_.cpu_reserved = 0;
  const bool is_paced = options_.pacer != nullptr && input.source != nullptr;
  sample_.ticks = is_paced ? options_.pacer->ticks_at(sample_.time) : 1;
  sample_.period *= sample_.ticks;
  bool wanted = is_wanted(queue, sample_);
  if (wanted && sample_.is_of_guest()) {
    counts_.guests += input.source != nullptr;
    wanted = false;
  }
  if (input.source == nullptr) {
    counts_.branches += wanted;
    if (wanted) write_sample(input.event, sample_);
    return;
  }
  counts_.ticks += sample_.ticks;
  counts_.own_ticks += wanted ? sample_.ticks : 0;
  if (wanted && options_.busy_threads != nullptr)
    options_.busy_threads->note(sample_.pid, sample_.tid, sample_.time);
  if (options_.traps != nullptr && options_.traps->held_up(sample_)) wanted = false;
  const Outcome outcome = wanted ? input.source->convert(sample_, code_) : Outcome::kFiltered;
  if (outcome == Outcome::kKept || outcome == Outcome::kKeptAsNearby) {
    ++(outcome == Outcome::kKept ? counts_.kept : counts_.nearby);
    write_sample(input.event + (outcome == Outcome::kKeptAsNearby), sample_);
    if (options_.heap != nullptr)
      options_.heap->note_sample(output_.events()[input.event], sample_);
    if (options_.jit != nullptr) options_.jit->note(output_.events()[input.event], sample_);
    if (options_.suspects != nullptr)
      options_.suspects->note(output_.events()[input.event], sample_);
  } else {
    ++counts_.filtered;
  }
}

void Pipeline::release_notice(Notice& notice) {
  SideBand& side_band = notice.side_band;
  const auto* task = std::get_if<TaskRecord>(&side_band.record);
  if (options_.tasks && task != nullptr && !task->exit) options_.tasks->note_fork(*task);
  const auto pid = process_in(side_band);
  if (is_full() || (options_.tasks && pid && !options_.tasks->has_process(*pid))) return;
  if (task != nullptr && task->exit) {
    for (Queue& queue : queues_) queue.chosen_event.erase(task->tid);
  } else if (task != nullptr && task->pid != task->parent_pid && options_.heap != nullptr) {
    options_.heap->note_fork(side_band.time);
  }
  counts_.new_tasks += task != nullptr && !task->exit && !task->already_running;
  auto* map = std::get_if<MmapRecord>(&side_band.record);
  if (notice.binary != nullptr) name_binary(*map, *notice.binary);
  const bool was_known = task != nullptr && task->exit && processes_.knows(task->pid);
  processes_.apply(side_band, notice.binary);
  if (options_.jit != nullptr) options_.jit->note(side_band, notice.binary);
  if (was_known && !processes_.knows(task->pid)) warn_if_detached(task->pid);
  const Event& event = output_.events()[0];
  encode_side_band(event.attr, side_band, block_, notice.cpu, event.ids[0]);
  write_if_due();

  if (!is_code_without_file(map, notice.binary)) return;
  jit_maps_.watch(map->pid);
  if (const auto text = origin_of_moved_text(*map, processes_, binaries_)) {
    Notice original{{side_band.time, *text}, notice.cpu, binaries_.find(*text, UINT64_MAX)};
    if (original.binary != nullptr) release_notice(original);
  }
}

void Pipeline::name_binary(MmapRecord& map, Binary& binary) {
  if (binary.build_id().empty()) return;
  binary.note_name(map.path);
  const auto [known, is_new] = build_ids_.try_emplace(map.path, binary.build_id());
  if (is_new) output_.add_build_id({PERF_RECORD_MISC_USER, -1, known->second, map.path});
  // The table has one id to a path, so a second version carries its own.
  if (known->second != binary.build_id()) map.build_id = binary.build_id();
}

// When an exec changes a process's rights, the kernel ends its events as if it had exited.
void Pipeline::warn_if_detached(uint32_t pid) {
  const auto name = options_.follows_tasks ? name_if_alive(pid) : std::nullopt;
  if (!name) return;
  ++counts_.detached;
  diagnostics_.warn(
      fmt::format("the kernel will not sample {}, since it is setuid, setgid or unreadable, or has "
                  "file capabilities; record a plain copy, or as root attach with -p once it runs",
                  *name));
}

void Pipeline::add_sample(uint32_t event, Sample sample) {
  sample.time = std::max(sample.time, released_time_);
  if (!is_full()) write_sample(event, sample);
}

void Pipeline::cache_jit_maps() {
  for (const BuildIdEntry& map : jit_maps_.add_to_cache(diagnostics_))
    output_.add_build_id(map, true);
}

void Pipeline::refresh_tasks() {
  if (options_.tasks) options_.tasks->refresh();
}

void Pipeline::write_sample(uint32_t event, Sample& sample) {
  const Event& stored = output_.events()[event];
  sample.id = stored.ids[0];
  encode_sample(stored.attr, sample, block_);
  write_if_due();
}

void Pipeline::write_if_due() {
  if (block_.size() >= room_) write_block();
}

void Pipeline::write_block() {
  output_.write(block_.bytes());
  block_.clear();
  room_ = is_full() ? 0 : output_.room();
}

}  // namespace amdmem::record
