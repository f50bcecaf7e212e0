#include "render/dump/sample_dump.h"

#include <fmt/format.h>

#include "amdmem/analysis/branch.h"
#include "amdmem/analysis/data_source_text.h"
#include "amdmem/analysis/script_fields.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/access.h"
#include "amdmem/perfdata/jit_log.h"
#include "amdmem/perfdata/watch_log.h"

namespace amdmem::render {
namespace {

using perfdata::Event;
using perfdata::Sample;
using DumpLines = std::vector<std::string>;

void add_words(std::string_view title, Words words, DumpLines& lines) {
  lines.push_back(fmt::format("... {}: nr:{}", title, words.size()));
  for (size_t i = 0; i < words.size(); ++i) {
    lines.push_back(fmt::format("..... {:2}: {:016x}", i, words[i]));
  }
}

void add_branches(const Sample& sample, DumpLines& lines) {
  lines.push_back(fmt::format("... branch stack: nr:{}", sample.branches.size() / 3));
  size_t number = 0;
  analysis::for_each_branch(sample, [&](const analysis::Branch& branch) {
    lines.push_back(fmt::format("..... {:2}: {:016x} -> {:016x} {} cycles {}{}{}{} {:x} {} {}",
                                number++, branch.from, branch.to, branch.cycles(),
                                branch.mispredicted() ? 'M' : ' ', branch.predicted() ? 'P' : ' ',
                                branch.aborted() ? 'A' : ' ', branch.in_transaction() ? 'T' : ' ',
                                branch.reserved(), branch.type(), branch.speculation()));
  });
  if (!sample.branch_counters.empty())
    add_words("branch stack counters", sample.branch_counters, lines);
}

void add_registers(const perfdata::Recording& recording, std::string_view title, uint64_t mask,
                   const perfdata::Registers& registers, DumpLines& lines) {
  if (registers.abi == 0) return;
  lines.push_back(fmt::format("... {} regs: mask {:#x} ABI {}-bit", title, mask,
                              registers.abi == PERF_SAMPLE_REGS_ABI_32 ? 32 : 64));
  const std::vector<std::string> names = analysis::register_names(recording, mask);
  for (size_t i = 0; i < std::min(names.size(), registers.values.size()); ++i) {
    lines.push_back(fmt::format(".... {:<5} {:#018x}", names[i], registers.values[i]));
  }
}

std::string access_text(const perfdata::Access& access) {
  return fmt::format("{}{}{}ip {:#x} addr {:#x} width {}",
                     (access.flags & perfdata::kAccessLocked) != 0 ? "locked " : "",
                     (access.flags & perfdata::kAccessLoad) != 0 ? "load " : "",
                     (access.flags & perfdata::kAccessStore) != 0 ? "store " : "", access.ip,
                     access.address, access.width == 0 ? "N/A" : std::to_string(access.width));
}

void add_heap_log(Bytes raw, DumpLines& lines) {
  ByteCursor log(raw, "the heap log");
  log.skip(perfdata::kHeapLogPadding);
  while (!log.empty()) {
    const perfdata::HeapEntry entry = perfdata::read_heap_entry(log);
    if (entry.kind == perfdata::HeapEntryKind::kStack) {
      add_words(fmt::format("heap stack {:#x}", entry.stack_id), entry.frames, lines);
    } else if (entry.kind == perfdata::HeapEntryKind::kAllocate) {
      lines.push_back(fmt::format("... heap allocate: time {} addr {:#x} size {} stack {:#x}",
                                  entry.time, entry.address, entry.size, entry.stack_id));
    } else {
      lines.push_back(fmt::format("... heap free: time {} addr {:#x}", entry.time, entry.address));
    }
  }
}

void add_watch_entry(const perfdata::WatchEntry& entry, DumpLines& lines) {
  if (const auto* round = std::get_if<perfdata::WatchRound>(&entry)) {
    lines.push_back(fmt::format("... watch round: time {} pid {} line {:#x} words {:08b}{}",
                                round->time, round->pid, round->address, round->words,
                                round->on_every_thread ? "" : " (some threads)"));
    for (const perfdata::WatchHit& hit : round->hits) {
      lines.push_back(fmt::format("..... +{} ns tid {} cpu {}: {}", hit.delay, hit.tid, hit.cpu,
                                  access_text({hit.ip, hit.address, hit.width, hit.flags})));
    }
  } else if (const auto* burst = std::get_if<perfdata::Burst>(&entry)) {
    add_words(fmt::format("burst of tid {} at {:#x}", burst->tid, burst->ip),
              Words(std::as_bytes(std::span(burst->addresses))), lines);
  } else if (const auto* refusal = std::get_if<perfdata::BreakpointRefusal>(&entry)) {
    lines.push_back(fmt::format("... breakpoints refused: errno {}", refusal->error_number));
  } else if (const auto* times = std::get_if<perfdata::RunTimes>(&entry)) {
    lines.push_back(fmt::format("... run times: wall {} ns, CPU {} ns", times->wall, times->cpu));
  }
}

void add_jit_entry(const perfdata::JitEntry& entry, DumpLines& lines) {
  if (const auto* code = std::get_if<perfdata::JitCode>(&entry)) {
    lines.push_back(fmt::format("... generated code: addr {:#x} size {}, {} bytes kept: {}",
                                code->start, code->size, code->bytes.size(),
                                printable(code->name)));
  } else if (const auto* object = std::get_if<perfdata::ManagedObject>(&entry)) {
    lines.push_back(fmt::format("... object: addr {:#x} size {}: {}", object->start, object->size,
                                printable(object->type)));
    for (const perfdata::ManagedObject::Field& field : object->fields)
      lines.push_back(fmt::format("..... +{} {} {}", field.offset, printable(field.type),
                                  printable(field.name)));
  }
}

void add_raw(const perfdata::Recording& recording, const Event& event, const Sample& sample,
             DumpLines& lines) {
  if (event.role() == perfdata::EventRole::kHeapLog) return add_heap_log(sample.raw, lines);
  if (event.role() == perfdata::EventRole::kWatchLog)
    return add_watch_entry(perfdata::read_watch_entry(sample.raw), lines);
  if (event.role() == perfdata::EventRole::kJitLog)
    return add_jit_entry(perfdata::read_jit_entry(sample.raw), lines);
  if (event.is_timer_tick()) {
    const perfdata::TickHeader tick = perfdata::tick_header(event, sample);
    lines.push_back(fmt::format("... ticks skipped: {}, address hidden in {}", tick.skipped_ticks,
                                tick.hidden_ticks));
    perfdata::for_each_neighbour(event, sample, [&](const perfdata::Access& neighbour) {
      lines.push_back("... neighbour: " + access_text(neighbour));
    });
  } else if (!describe_ibs_registers(recording.features(), event, sample.raw, lines)) {
    lines.push_back(
        fmt::format("... raw: size {} {}", sample.raw.size(), to_hex(as_text(sample.raw))));
  }
}

void add_memory(const Event& event, const Sample& sample, DumpLines& lines) {
  if (event.has(PERF_SAMPLE_WEIGHT_STRUCT)) {
    lines.push_back(fmt::format("... weight: {},{:#x},{:#x}", sample.weight,
                                sample.instruction_latency, sample.retire_latency));
  } else if (event.has(PERF_SAMPLE_WEIGHT)) {
    lines.push_back(fmt::format("... weight: {}", sample.ticks > 1 ? sample.ticks : sample.weight));
  }
  if (event.has(PERF_SAMPLE_DATA_SRC)) {
    lines.push_back(fmt::format(" . data_src: {:#x}", sample.data_src.word));
    lines.push_back(" . decoded: " + analysis::data_source_text(sample.data_src));
  }
  if (event.role() == perfdata::EventRole::kIbs || event.role() == perfdata::EventRole::kSoftware) {
    lines.push_back(" . access: " + access_text(perfdata::own_access(event, sample)));
  }
  if (event.has(PERF_SAMPLE_PHYS_ADDR)) {
    lines.push_back(fmt::format(" .. phys_addr: {:#x}", sample.phys_addr));
  }
  if (event.has(PERF_SAMPLE_DATA_PAGE_SIZE)) {
    lines.push_back(" .. data page size: " + analysis::page_size_text(sample.data_page_size));
  }
  if (event.has(PERF_SAMPLE_CODE_PAGE_SIZE)) {
    lines.push_back(" .. code page size: " + analysis::page_size_text(sample.code_page_size));
  }
}

}  // namespace

std::string stamp_text(const Event& event, uint32_t cpu, uint64_t time) {
  return (event.has(PERF_SAMPLE_CPU) ? fmt::format("{} ", cpu) : "") +
         (event.has(PERF_SAMPLE_TIME) ? fmt::format("{} ", time) : "");
}

void describe_sample(const perfdata::Recording& recording, const Event& event,
                     perfdata::Record record, DumpedRecord& dumped) {
  Sample sample;
  perfdata::decode_sample(event.attr, record, sample);
  dumped.stamp = stamp_text(event, sample.cpu, sample.time);
  dumped.summary +=
      fmt::format("(IP, {:#x}): {}/{}: {:#x} period: {} addr: {}", record.misc(),
                  static_cast<int32_t>(sample.pid), static_cast<int32_t>(sample.tid), sample.ip,
                  sample.period, sample.addr == 0 ? "0" : fmt::format("{:#x}", sample.addr));
  DumpLines& lines = dumped.details;
  lines.push_back("... event: " + event.name);
  if (event.has(PERF_SAMPLE_CALLCHAIN)) add_words("FP chain", sample.callchain, lines);
  if (event.has(PERF_SAMPLE_BRANCH_STACK)) add_branches(sample, lines);
  add_registers(recording, "user", event.attr.sample_regs_user, sample.user_registers, lines);
  add_registers(recording, "intr", event.attr.sample_regs_intr, sample.interrupt_registers, lines);
  if (event.has(PERF_SAMPLE_STACK_USER)) {
    lines.push_back(fmt::format("... ustack: size {}", sample.user_stack.size()));
  }
  add_memory(event, sample, lines);
  if (event.has(PERF_SAMPLE_CGROUP)) lines.push_back(fmt::format("... cgroup: {}", sample.cgroup));
  if (event.has(PERF_SAMPLE_TRANSACTION)) {
    lines.push_back(fmt::format("... transaction: {:x}", sample.transaction));
  }
  if (event.has(PERF_SAMPLE_READ)) add_words("sample_read", sample.read_values, lines);
  if (event.has(PERF_SAMPLE_AUX))
    lines.push_back(fmt::format("... aux: size {}", sample.aux.size()));
  if (event.has(PERF_SAMPLE_RAW)) add_raw(recording, event, sample, lines);
}

}  // namespace amdmem::render
