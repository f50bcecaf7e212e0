#include "record/heap/preload/stack_trace.h"

#include <unwind.h>

#include <atomic>
#include <bit>
#include <cstring>

// libgcc's unwinder reads the call frame information afresh for each frame, which takes
// microseconds a stack, and libunwind's thread-local cache would change what pthread_create
// allocates. So the few rules that ordinary x86-64 code uses are read here, once per call site.
namespace amdmem::heap {
namespace {

struct FdeBases {
  void *text, *data, *function;
};
extern "C" const uint8_t* _Unwind_Find_FDE(void* ip, FdeBases* bases);

constexpr uint64_t kRbp = 6, kRsp = 7, kReturnAddress = 16;
constexpr unsigned kCacheBits = 14;

enum RuleKind : uint64_t { kUnusual, kOutermost, kFromRsp, kFromRbp };

// One word, so that threads can share it without a lock. Sizes are in words.
struct Rule {
  uint64_t kind : 2, frame_size : 18, saved_rbp : 8, tag : 36;
};

std::atomic<uint64_t> cached_rules[1 << kCacheBits];

struct Reader {
  const uint8_t* at;

  template <class T>
  T fixed() {
    T value;
    std::memcpy(&value, at, sizeof value);
    at += sizeof value;
    return value;
  }
  int64_t leb(bool is_signed = false) {
    uint64_t value = 0;
    unsigned shift = 0;
    do {
      value |= uint64_t{*at & 0x7fU} << shift;
      shift += 7;
    } while ((*at++ & 0x80) != 0 && shift < 64);
    const bool negative = is_signed && shift < 64 && (at[-1] & 0x40) != 0;
    return static_cast<int64_t>(negative ? value | ~uint64_t{0} << shift : value);
  }
  void skip_block() {
    const int64_t size = leb();
    at += size;
  }
  void skip_pointer(uint8_t encoding) {
    const unsigned format = encoding & 7;
    if (format == 1) leb();
    at += format == 1 ? 0 : format == 2 ? 2 : format == 3 ? 4 : 8;
  }
};

// Runs call frame instructions, following only the frame's base, rbp and the return address.
class FrameProgram {
 public:
  FrameProgram(uint64_t offset_in_function, int64_t code_step, int64_t data_step)
      : target_(offset_in_function), code_step_(code_step), data_step_(data_step) {}

  // False on meeting anything unusual.
  bool run(Reader in, const uint8_t* end) {
    while (in.at < end && location_ <= target_) {
      if (!step(in)) return false;
    }
    return true;
  }

  [[nodiscard]] Rule rule() const {
    if (row_.is_outermost) return {kOutermost};
    const Rule rule{row_.base == kRbp ? kFromRbp : kFromRsp, static_cast<uint64_t>(row_.size / 8),
                    static_cast<uint64_t>(-row_.rbp_offset / 8)};
    const bool fits = static_cast<int64_t>(rule.frame_size) * 8 == row_.size &&
                      static_cast<int64_t>(rule.saved_rbp) * -8 == row_.rbp_offset;
    return fits && (row_.base == kRbp || row_.base == kRsp) ? rule : Rule{kUnusual};
  }

 private:
  struct Row {
    uint64_t base = 0;
    int64_t size = 0, rbp_offset = 0;
    bool is_outermost = false;
  };

  bool save(uint64_t name, int64_t steps) {
    if (name == kRbp) row_.rbp_offset = steps * data_step_;
    return name != kReturnAddress || steps * data_step_ == -8;
  }
  bool advance(uint64_t steps) {
    location_ += steps * code_step_;
    return true;
  }

  bool step(Reader& in) {
    const auto code = in.fixed<uint8_t>();
    if (code >> 6 == 1) return advance(code & 0x3f);
    if (code >> 6 == 2) return save(code & 0x3f, in.leb());
    if (code >> 6 == 3) return save(code & 0x3f, 0);  // restore
    switch (code) {
      case 0x00:  // nop
        return true;
      case 0x02:
        return advance(in.fixed<uint8_t>());
      case 0x03:
        return advance(in.fixed<uint16_t>());
      case 0x04:
        return advance(in.fixed<uint32_t>());
      case 0x07:  // undefined
        return row_.is_outermost = in.leb() == kReturnAddress;
      case 0x0a:  // remember_state
        remembered_ = row_;
        return ++remembered_count_ == 1;
      case 0x0b:  // restore_state
        row_ = remembered_;
        return remembered_count_-- == 1;
      case 0x0c:  // def_cfa
        row_.base = in.leb();
        [[fallthrough]];
      case 0x0e:  // def_cfa_offset
        row_.size = in.leb();
        return true;
      case 0x0d:  // def_cfa_register
        row_.base = in.leb();
        return true;
      case 0x2e:  // GNU_args_size
        in.leb();
        return true;
      default:
        return false;
    }
  }

  uint64_t target_, location_ = 0;
  int64_t code_step_, data_step_;
  Row row_, remembered_;
  int remembered_count_ = 0;
};

Rule read_rule(uintptr_t call) {
  FdeBases bases{};
  Reader fde{_Unwind_Find_FDE(reinterpret_cast<void*>(call), &bases)};
  if (fde.at == nullptr) return {kOutermost};
  const uint8_t* fde_start = fde.at;
  const uint8_t* fde_end = fde_start + 4 + fde.fixed<uint32_t>();
  Reader cie{fde_start + 4 - fde.fixed<uint32_t>()};
  const uint8_t* cie_start = cie.at;
  const uint8_t* cie_end = cie_start + 4 + cie.fixed<uint32_t>();

  const auto* augmentation = reinterpret_cast<const char*>(cie.at + 5);
  if (augmentation[0] != 'z' || std::strchr(augmentation, 'S') != nullptr) return {kUnusual};
  cie.at += 5 + std::strlen(augmentation) + 1;
  const int64_t code_step = cie.leb(), data_step = cie.leb(true);
  cie.leb();
  Reader extras = cie;
  cie.skip_block();
  extras.leb();
  uint8_t encoding = 0;
  for (const char* letter = augmentation + 1; *letter != '\0'; ++letter) {
    const auto value = extras.fixed<uint8_t>();
    if (*letter == 'R') encoding = value;
    if (*letter == 'P') extras.skip_pointer(value);
  }
  fde.skip_pointer(encoding);
  fde.skip_pointer(encoding);
  fde.skip_block();

  FrameProgram program(call - reinterpret_cast<uintptr_t>(bases.function), code_step, data_step);
  return program.run(cie, cie_end) && program.run(fde, fde_end) ? program.rule() : Rule{kUnusual};
}

Rule rule_for(uintptr_t return_address) {
  auto& slot = cached_rules[return_address % (1 << kCacheBits)];
  auto rule = std::bit_cast<Rule>(slot.load(std::memory_order_relaxed));
  if (rule.tag == return_address >> kCacheBits) return rule;
  rule = read_rule(return_address - 1);
  rule.tag = return_address >> kCacheBits;
  slot.store(std::bit_cast<uint64_t>(rule), std::memory_order_relaxed);
  return rule;
}

size_t trace_with_libgcc(uintptr_t first, uint64_t* frames) {
  struct Trace {
    uintptr_t first;
    uint64_t* frames;
    size_t count;
  } trace{first, frames, 0};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& so_far = *static_cast<Trace*>(data);
        const uintptr_t ip = _Unwind_GetIP(context);
        if (ip != 0 && (so_far.count > 0 || ip == so_far.first)) so_far.frames[so_far.count++] = ip;
        return so_far.count < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &trace);
  return trace.count;
}

}  // namespace

size_t trace_stack(Caller from, uint64_t* frames) {
  const uintptr_t first = from.ip;
  if (from.sp == 0) return trace_with_libgcc(first, frames);
  size_t count = 0;
  while (count < kMaxFrames && from.ip != 0) {
    frames[count++] = from.ip;
    const Rule rule = rule_for(from.ip);
    if (rule.kind == kUnusual) return trace_with_libgcc(first, frames);
    const uintptr_t base =
        (rule.kind == kFromRbp ? from.bp : from.sp) + uintptr_t{rule.frame_size} * 8;
    if (rule.kind == kOutermost || base <= from.sp) break;
    const auto* words = reinterpret_cast<const uintptr_t*>(base);
    from = {words[-1], base, rule.saved_rbp != 0 ? *(words - rule.saved_rbp) : from.bp};
  }
  return count;
}

void forget_unwind_rules() {
  for (auto& slot : cached_rules) slot.store(0, std::memory_order_relaxed);
}

}  // namespace amdmem::heap
