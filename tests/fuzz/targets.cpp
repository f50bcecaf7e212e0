#include "targets.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <map>

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/latency.h"
#include "amdmem/analysis/named_sample.h"
#include "amdmem/analysis/recording_facts.h"
#include "amdmem/analysis/report.h"
#include "amdmem/base/file.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"
#include "amdmem/pmu/event_syntax.h"
#include "amdmem/render/record_dump.h"
#include "symbols/elf/text_symbols.h"

namespace amdmem::fuzz {
namespace {

template <class Action>
void allowing_errors(Action action) {
  try {
    action();
  } catch (const Error&) {
  }
}

class NamingSink : public analysis::SampleSink {
  void add(analysis::NamedSample& sample) override {
    sample.comm();
    sample.cgroup();
    sample.at(sample->addr);
    sample.frames(true);
  }
  void deliver(const std::vector<uint32_t>& /*order*/) override {}
};

void rank(const analysis::Sessions& sessions) {
  analysis::ReportQuery query = analysis::default_query(sessions);
  query.sort.insert(query.sort.end(), {"dcacheline", "alloc", "pid", "node", "data_node"});
  const analysis::Report report = analysis::build_report(sessions, query);
  for (const analysis::EventReport& event : report.events) analysis::top_rows(report, event, 10);
}

// What every command does with a recording, short of printing.
void analyse(const FileDescriptor& file) {
  Diagnostics diagnostics;
  analysis::Sessions sessions;
  // An empty directory for binaries, so that a finding does not depend on this machine's files.
  const analysis::SessionOptions options{
      .read = {.accept_cut_off = true, .chunk_bytes = 512, .slice_samples = 8},
      .symbols = {.symfs = "/proc/self/fdinfo", .build_id_dir = "/proc/self/fdinfo"}};
  allowing_errors([&] {
    sessions.push_back(std::make_unique<analysis::Session>(
        "/proc/self/fd/" + std::to_string(file.get()), options, diagnostics));
  });
  if (sessions.empty()) return;
  analysis::Session& session = *sessions[0];
  analysis::header_facts(session.recording());
  allowing_errors([&] {
    Output text;
    render::print_records(session.recording(), false, text);
  });
  allowing_errors([&] { rank(sessions); });
  allowing_errors([&] { analysis::latency_by_level({&session}); });
  allowing_errors([&] { analysis::find_problems(session, {.show_all = true, .matrices = true}); });
  allowing_errors(
      [&] { stream_samples(session, false, [] { return std::make_unique<NamingSink>(); }); });
}

void read_as_file(Bytes input) {
  const FileDescriptor file(memfd_create("recording", 0));
  write_all(file.get(), input, "the input");
  analyse(file);
}

// A real pipe, which cannot seek. Its writer has gone by the time it is read.
void read_as_pipe(Bytes input) {
  int ends[2];
  if (pipe(ends) != 0) throw std::runtime_error("cannot make a pipe");
  const FileDescriptor from(ends[0]);
  FileDescriptor to(ends[1]);
  const size_t room = fcntl(to.get(), F_GETPIPE_SZ);
  write_all(to.get(), input.first(std::min(input.size(), room)), "the input");
  to.close();
  analyse(from);
}

void add_record(ByteBuffer& stream, uint32_t type, Bytes body) {
  const auto size = static_cast<uint16_t>(sizeof(perf_event_header) + body.size());
  stream.put(perf_event_header{type, PERF_RECORD_MISC_USER, size}).put_bytes(body);
}

constexpr uint64_t kCommonFields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
enum EventId : uint64_t { kAccessEvent = 1, kHeapEvent = 2 };

// A pipe's header, an event for accesses and one for the heap log.
ByteBuffer start_stream() {
  ByteBuffer stream;
  stream.put(perfdata::kMagic).put(perfdata::kPipeHeaderSize);
  for (const EventId id : {kAccessEvent, kHeapEvent}) {
    perf_event_attr attr{.size = sizeof attr};
    attr.sample_type = kCommonFields | (id == kHeapEvent ? PERF_SAMPLE_RAW
                                                         : PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC);
    attr.sig_data = id == kHeapEvent ? event_tag(perfdata::EventRole::kHeapLog) : 0;
    add_record(stream, perfdata::kRecordAttr, ByteBuffer().put(attr).put(id).bytes());
  }
  return stream;
}

// The first byte says whether the rest is already a zstd stream, which record type carries it,
// and how long each record is. Left to itself, a fuzzer seldom makes a valid stream.
void read_compressed(Bytes input) {
  if (input.empty()) return;
  const auto choice = std::to_integer<unsigned>(input[0]);
  Bytes payload = input.subspan(1);
  std::vector<std::byte> packed(ZSTD_compressBound(payload.size()));
  if ((choice & 1) != 0) {
    packed.resize(ZSTD_compress(packed.data(), packed.size(), payload.data(), payload.size(), 1));
    payload = packed;
  }
  ByteBuffer stream = start_stream();
  while (!payload.empty()) {
    const Bytes part = payload.first(std::min<size_t>(payload.size(), 1 + (choice >> 2) * 13));
    payload = payload.subspan(part.size());
    if ((choice & 2) == 0) {
      add_record(stream, perfdata::kRecordCompressed, part);
    } else {
      add_record(stream, perfdata::kRecordCompressed2,
                 ByteBuffer().put(uint64_t{part.size()}).put_bytes(part).pad_to(8).bytes());
    }
  }
  read_as_file(stream.bytes());
}

// The input is one chunk of the log. Each pair of its words is also tried as an access's time and
// address, so that blocks get looked up.
void read_heap_log(Bytes input) {
  constexpr size_t kLongestChunk = 4096;
  constexpr uint64_t kLoad = 0x1e05080022;
  const Words words(input.first(std::min(input.size(), kLongestChunk) / 8 * 8));
  const auto sample = [](EventId id, uint32_t tid, uint64_t time) {
    return ByteBuffer().put(id).put(uint32_t{1}).put(tid).put(time);
  };
  ByteBuffer stream = start_stream();
  const auto raw_size = static_cast<uint32_t>(perfdata::kHeapLogPadding + words.bytes().size());
  add_record(
      stream, PERF_RECORD_SAMPLE,
      sample(kHeapEvent, 1, 1).put(raw_size).put(uint32_t{0}).put_bytes(words.bytes()).bytes());
  for (size_t i = 1; i < words.size(); ++i) {
    add_record(stream, PERF_RECORD_SAMPLE,
               sample(kAccessEvent, 1 + i % 2, words[i - 1] + 1).put(words[i]).put(kLoad).bytes());
  }
  read_as_file(stream.bytes());
}

// The first line is a PMU's format file, and the rest is a list of events that may use it.
void parse_event_syntax(Bytes input) {
  const std::string_view text = as_text(input);
  const size_t line_end = std::min(text.find('\n'), text.size());
  pmu::Pmu ibs{.name = "ibs_op",
               .type = 11,
               .formats = {{"cnt_ctl", {0, 1 << 19}}, {"ldlat", {1, 0xfff}}, {"swfilt", {2, 1}}},
               .events = {{"named", std::string(text.substr(0, line_end))}}};
  if (const auto field = pmu::parse_format_field(text.substr(0, line_end))) {
    ibs.formats["term"] = *field;
  }
  allowing_errors([&] {
    for (const pmu::EventSyntax& event : pmu::parse_events(text.substr(text.find('\n') + 1))) {
      perf_event_attr attr{};
      pmu::apply_terms(ibs, event.terms, attr);
    }
  });
}

void look_up_all(const symbols::SymbolTable& table) {
  for (const symbols::SymbolTable::Entry& entry : table.entries()) {
    for (const uint64_t address : {entry.start - 1, entry.start, entry.end}) {
      const auto index = table.find(address);
      if (index && printable(table.name(*index, symbols::Parameters::kShown)).find('\x1b') !=
                       std::string::npos) {
        throw std::logic_error("a printable name holds an escape");
      }
    }
  }
}

void parse_map_files(Bytes input) {
  look_up_all(symbols::parse_jit_map(as_text(input)));
  for (const auto& [module, table] : symbols::parse_kallsyms(as_text(input))) look_up_all(table);
}

}  // namespace

Target find_target(std::string_view name) {
  static const std::map<std::string_view, Target> kTargets{
      {"file", read_as_file},          {"pipe", read_as_pipe},
      {"compressed", read_compressed}, {"event_syntax", parse_event_syntax},
      {"map_files", parse_map_files},  {"heap_log", read_heap_log},
  };
  const auto found = kTargets.find(name);
  return found == kTargets.end() ? nullptr : found->second;
}

}  // namespace amdmem::fuzz
