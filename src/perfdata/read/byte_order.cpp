#include "byte_order.h"

#include <bit>
#include <string_view>

#include "amdmem/perfdata/format.h"
#include "counter_layout.h"

namespace amdmem::perfdata {
namespace {

// Swaps what is there and stops at the end: decoding finds the overruns afterwards.
class Swapper {
 public:
  explicit Swapper(std::span<std::byte> bytes) : rest_(bytes) {}

  template <class T>
  T number() {
    if (rest_.size() < sizeof(T)) return 0;
    const T value = byte_swapped(load<T>(rest_.data()));
    store(rest_.data(), value);
    skip(sizeof(T));
    return value;
  }
  uint64_t word() { return number<uint64_t>(); }
  void words(uint64_t count) {
    for (count = std::min<uint64_t>(count, rest_.size() / 8); count > 0; --count) word();
  }
  void skip(uint64_t size) { rest_ = rest_.subspan(std::min<uint64_t>(size, rest_.size())); }

  // Digits are field sizes, '.' passes eight opaque bytes, and '*' is words to the end.
  void fields(std::string_view layout) {
    for (const char field : layout) {
      if (field == '2') number<uint16_t>();
      if (field == '4') number<uint32_t>();
      if (field == '8') word();
      if (field == '.') skip(8);
      if (field == '*') words(UINT64_MAX);
    }
  }

  // Big-endian compilers fill a word's bit fields from the top.
  void bit_fields(std::initializer_list<unsigned> widths) {
    if (rest_.size() < 8) return;
    std::byte* const at = rest_.data();
    const uint64_t foreign = word();
    uint64_t native = 0;
    unsigned used = 0;
    const auto take = [&](unsigned width) {
      native |= bit_field(foreign, 64 - used - width, width) << used;
      used += width;
    };
    for (const unsigned width : widths) take(width);
    while (used < 64) take(1);
    store(at, native);
  }

  [[nodiscard]] bool has_word() const { return rest_.size() >= 8; }

 private:
  std::span<std::byte> rest_;
};

void swap_sample(const perf_event_attr& attr, Swapper in) {
  const uint64_t fields = attr.sample_type;
  const auto words_of = [&](uint64_t mask) { in.words(std::popcount(fields & mask)); };
  const auto registers = [&](uint64_t mask) {
    const uint64_t abi = in.word();
    in.words(abi != 0 ? std::popcount(mask) : 0);
    if ((abi & kRegistersHaveSimd) == 0) return;
    const uint64_t counts[] = {in.word(), in.word(), in.word(), in.word()};
    in.words(counts[0] * counts[1] + counts[2] * counts[3]);
  };
  words_of(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP);
  if (fields & PERF_SAMPLE_TID) in.fields("44");
  words_of(PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
  if (fields & PERF_SAMPLE_CPU) in.fields("44");
  words_of(PERF_SAMPLE_PERIOD);
  if (fields & PERF_SAMPLE_READ)
    in.words(CounterLayout(attr.read_format).word_count(in.word()) - 1);
  if (fields & PERF_SAMPLE_CALLCHAIN) in.words(in.word());
  if (fields & PERF_SAMPLE_RAW) in.skip(in.number<uint32_t>());
  if (fields & PERF_SAMPLE_BRANCH_STACK) {
    const uint64_t count = in.word();
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) in.word();
    for (uint64_t entry = 0; entry < count && in.has_word(); ++entry) {
      in.words(2);
      in.bit_fields({1, 1, 1, 1, 16, 4, 2, 4, 3});
    }
    if (attr.branch_sample_type & kBranchCounters) in.words(count);
  }
  if (fields & PERF_SAMPLE_REGS_USER) registers(attr.sample_regs_user);
  if (fields & PERF_SAMPLE_STACK_USER) {
    const uint64_t size = in.word();
    in.skip(size);
    if (size != 0) in.word();
  }
  if (fields & PERF_SAMPLE_WEIGHT_TYPE) in.word();
  words_of(PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION);
  if (fields & PERF_SAMPLE_REGS_INTR) registers(attr.sample_regs_intr);
  words_of(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |
           PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX);
}

void swap_trailer(uint64_t fields, Swapper in) {
  if (fields & PERF_SAMPLE_TID) in.fields("44");
  in.words(std::popcount(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
  if (fields & PERF_SAMPLE_CPU) in.fields("44");
  in.fields("*");
}

std::string_view body_layout(Record record) {
  switch (record.type()) {
    case PERF_RECORD_MMAP:
      return "44888";
    case PERF_RECORD_MMAP2:
      return record.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID ? "44888...44" : "44888448844";
    case PERF_RECORD_COMM:
    case PERF_RECORD_ITRACE_START:
    case PERF_RECORD_SWITCH_CPU_WIDE:
      return "44";
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      return "44448";
    case PERF_RECORD_READ:
    case PERF_RECORD_NAMESPACES:
    case kRecordAuxtraceInfo:
      return "44*";
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
    case PERF_RECORD_AUX:
    case kRecordAuxOutputHwId:
    case kRecordCallchainDeferred:
    case kRecordIdIndex:
      return "*";
    case PERF_RECORD_KSYMBOL:
      return "8422";
    case PERF_RECORD_BPF_EVENT:
      return "224";
    case PERF_RECORD_TEXT_POKE:
      return "822";
    case PERF_RECORD_CGROUP:
    case kRecordFeature:
    case kRecordCompressed2:
      return "8";
    case kRecordEventUpdate:
      return "88";
    case kRecordAuxtrace:
      return "8884444";
    case kRecordTracingData:
    case kRecordBuildId:
      return "4";
    default:
      return "";
  }
}

}  // namespace

void swap_attr(std::span<std::byte> attr) {
  Swapper in(attr);
  in.fields("448888");
  in.bit_fields({1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2});  // ending with precise_ip
  in.fields("44888844842244*");
}

void swap_record_header(std::span<std::byte> record) { Swapper(record).fields("422"); }

void swap_record_body(const perf_event_attr& attr, std::span<std::byte> record) {
  const Record view{record};
  const auto body = record.subspan(sizeof(perf_event_header));
  if (view.type() == PERF_RECORD_SAMPLE) return swap_sample(attr, Swapper(body));
  const size_t trailer =
      view.type() < kFirstUserRecord ? std::min(sample_id_size(attr), body.size()) : 0;
  Swapper(body.first(body.size() - trailer)).fields(body_layout(view));
  swap_trailer(attr.sample_type, Swapper(body.last(trailer)));
}

}  // namespace amdmem::perfdata
