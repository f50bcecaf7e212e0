#include "amdmem/render/script_text.h"

#include <absl/container/flat_hash_map.h>

#include "amdmem/analysis/branch.h"
#include "amdmem/analysis/data_source_text.h"
#include "amdmem/base/text.h"
#include "sample_lines.h"

namespace amdmem::render {
namespace {

using analysis::NamedAddress;
using analysis::NamedSample;
using analysis::ScriptEvent;
using F = analysis::ScriptField;

std::string_view or_else(std::string_view text, std::string_view fallback) {
  return text.empty() ? fallback : text;
}

class ScriptLines : public SampleLines {
 public:
  ScriptLines(LineStream& stream, const ScriptFormat& format)
      : SampleLines(stream), format_(format), code_texts_(format.events.size()) {
    size_t width = 0;
    for (const ScriptEvent& event : format.events) {
      width = std::max(width, event_names_.emplace_back(printable(event.name)).size());
    }
    constexpr size_t kWidestPadding = 256;
    name_width_ = std::min(width, kWidestPadding);
  }

 private:
  [[nodiscard]] bool has(F field) const { return event_->has(field); }
  [[nodiscard]] bool shows_chain() const {
    return has(F::kIp) && format_.call_chains && event_->has_call_chain;
  }

  void write(NamedSample& sample, TextBuffer& text) override {
    event_ = &format_.events[sample->event];
    if (event_->fields == 0) return;
    write_task(sample, text);
    if (has(F::kTime)) write_time(sample->time, text);
    if (has(F::kPeriod)) text.decimal(sample->period, 10).put(' ');
    if (has(F::kEvent)) text.right(event_names_[sample->event], name_width_).put(": ");
    write_access(sample, text);
    if (shows_chain()) {
      write_chain(sample, text.put('\n'));
    } else if (has(F::kIp)) {
      borrow(code_text(sample));
    }
    if (has(F::kIRegs))
      write_registers(sample->interrupt_registers, event_->interrupt_registers, text);
    if (has(F::kURegs)) write_registers(sample->user_registers, event_->user_registers, text);
    if (has(F::kBrStack) || has(F::kBrStackSym) || has(F::kBrStackOff))
      write_branches(sample, text);
    if (has(F::kPhysAddr)) text.hex(sample->phys_addr, 16);
    if (has(F::kDataPageSize)) text.put(' ').put(analysis::page_size_text(sample->data_page_size));
    if (has(F::kCodePageSize)) text.put(' ').put(analysis::page_size_text(sample->code_page_size));
    text.put('\n');
  }

  void write_task(NamedSample& sample, TextBuffer& text) const {
    const uint32_t pid = sample->pid, tid = sample->tid;
    if (has(F::kComm)) text.right(sample.comm(), shows_chain() ? 0 : 16).put(' ');
    if (has(F::kPid) && has(F::kTid)) {
      const size_t start = text.id(pid, 5).put('/').size();
      text.id(tid);
      text.pad(text.size() - start, 5).put(' ');
    } else if (has(F::kPid) || has(F::kTid)) {
      text.id(has(F::kPid) ? pid : tid, 5).put(' ');
    }
    if (has(F::kCpu)) {
      text.put('[');
      (sample->cpu == UINT32_MAX ? text.put("-01") : text.decimal(sample->cpu, 3, '0')).put("] ");
    }
    if (has(F::kMisc)) {
      // perf tests each mode as a set of bits, so a hypervisor's sample is also K and U.
      static constexpr std::string_view kModes[] = {"", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg"};
      const std::string_view mode = kModes[sample->cpumode()];
      text.put(mode).pad(mode.size(), 6);
    }
  }

  void write_time(uint64_t time, TextBuffer& text) const {
    constexpr uint64_t kSecond = 1'000'000'000;
    text.decimal(time / kSecond, 5).put('.');
    if (format_.nanoseconds) {
      text.digits(time % kSecond, 9).put(": ");
    } else {
      text.digits(time % kSecond / 1000, 6).put(": ");
    }
  }

  void write_access(NamedSample& sample, TextBuffer& text) {
    if (has(F::kAddr)) {
      text.hex(sample->addr, 16);
      if (event_->names_its_address) write_names(sample.at(sample->addr), text);
    }
    if (has(F::kDataSrc)) {
      constexpr size_t kMaxRemembered = 4096;
      if (sources_.size() == kMaxRemembered) sources_.clear();
      std::string& source = sources_[sample->data_src.word];
      if (source.empty()) {
        source = fmt::format("{:16x} {}", sample->data_src.word,
                             analysis::data_source_text(sample->data_src));
      }
      text.put(source);
      stretch(source.size());
    }
    if (has(F::kWeight)) text.decimal(sample->weight, 16);
    if (has(F::kInsLat)) text.decimal(sample->instruction_latency, 16);
    if (has(F::kRetireLat)) text.decimal(sample->retire_latency, 16);
    if (has(F::kCgroup)) text.put(' ').put(or_else(sample.cgroup(), "unknown"));
  }

  static void write_symbol(const NamedAddress& named, bool with_offset, TextBuffer& text) {
    text.put(or_else(named.symbol, "[unknown]"));
    if (with_offset && !named.symbol.empty()) text.put("+0x").hex(named.symbol_offset);
  }

  void write_object(const NamedAddress& named, TextBuffer& text) const {
    text.put('(').put(or_else(named.object, "[unknown]"));
    if (has(F::kDsoOff) && !named.object.empty()) {
      text.put("+0x").hex(analysis::object_address(named.place));
    }
    text.put(')');
  }

  void write_names(const NamedAddress& named, TextBuffer& text) const {
    if (has(F::kSym)) write_symbol(named, has(F::kSymOff), text.put(' '));
    if (has(F::kDso) && !named.inlined) write_object(named, text.put(' '));
  }

  void write_source(NamedSample& sample, const NamedAddress& named, TextBuffer& text) const {
    if (!has(F::kSrcLine) || named.object.empty()) return;
    const symbols::SourceLine& line = sample.names().source(named.place);
    text.put("\n  ");
    if (line.file.empty()) {
      text.put(base_name(named.object))
          .put('[')
          .hex(analysis::object_address(named.place))
          .put(']');
    } else {
      text.put(printable(format_.full_source_paths ? line.file : base_name(line.file)));
      text.put(':').decimal(line.line);
    }
  }

  // The same few thousand instructions come again and again, so their text is kept.
  const std::string& code_text(NamedSample& sample) {
    std::unique_ptr<std::string>& known = code_texts_[sample->event][sample.code_place()];
    if (known) return *known;
    TextBuffer text;
    text.put(' ').hex(sample->ip, 16);
    if (has(F::kSym) || has(F::kDso) || has(F::kSrcLine)) {
      const NamedAddress code = sample.code();
      write_names(code, text);
      write_source(sample, code, text);
    }
    known = std::make_unique<std::string>(text.text());
    return *known;
  }

  void deliver(const std::vector<uint32_t>& order) override {
    constexpr size_t kMaxRemembered = 100'000;
    SampleLines::deliver(order);
    for (auto& texts : code_texts_) {
      if (texts.size() > kMaxRemembered) texts.clear();
    }
  }

  void write_chain(NamedSample& sample, TextBuffer& text) const {
    size_t depth = 0;
    for (const NamedAddress& frame :
         sample.frames(format_.inlined_frames && event_->has_saved_stack)) {
      if (depth++ == format_.max_stack) break;
      const bool in_kernel = static_cast<int64_t>(frame.place.address) < 0;
      text.put('\t').hex(in_kernel ? frame.place.address : analysis::object_address(frame.place),
                         16);
      write_names(frame, text);
      write_source(sample, frame, text);
      text.put(frame.inlined ? " (inlined)\n" : "\n");
    }
  }

  static void write_registers(const perfdata::Registers& registers,
                              const std::vector<std::string>& names, TextBuffer& text) {
    if (registers.abi == 0) return;
    text.put(" ABI:").decimal(registers.abi).put(' ');
    for (size_t i = 0; i < std::min(names.size(), registers.values.size()); ++i) {
      text.right(names[i], 5).put(":0x").hex(registers.values[i]).put(' ');
    }
  }

  void write_branch_end(NamedSample& sample, uint64_t address, TextBuffer& text) const {
    const bool needs_names = !has(F::kBrStack) || has(F::kDso);
    const NamedAddress end = needs_names ? sample.at(address) : NamedAddress{};
    if (has(F::kBrStack)) {
      text.put("0x").hex(address);
    } else if (has(F::kBrStackSym)) {
      write_symbol(end, true, text);
    } else {
      text.put("0x").hex(analysis::object_address(end.place));
    }
    if (has(F::kDso)) write_object(end, text);
  }

  void write_branches(NamedSample& sample, TextBuffer& text) const {
    analysis::for_each_branch(*sample, [&](const analysis::Branch& branch) {
      if (has(F::kBrStack) || !has(F::kBrStackSym)) text.put(' ');
      write_branch_end(sample, branch.from, text);
      write_branch_end(sample, branch.to, text.put('/'));
      text.put(branch.predicted() ? "/P" : branch.mispredicted() ? "/M" : "/-");
      text.put(branch.in_transaction() ? "/X" : "/-").put(branch.aborted() ? "/A/" : "/-/");
      text.decimal(branch.cycles()).put('/').put(branch.type()).put('/');
      text.put(or_else(branch.speculation(), "-")).put(' ');
    });
  }

  const ScriptFormat& format_;
  std::vector<std::string> event_names_;
  size_t name_width_ = 0;
  const ScriptEvent* event_ = nullptr;
  absl::flat_hash_map<uint64_t, std::string> sources_;
  // By event.
  std::vector<absl::flat_hash_map<symbols::Place, std::unique_ptr<std::string>>> code_texts_;
};

class RawSampleLines : public SampleLines {
 public:
  RawSampleLines(LineStream& stream, const RawSampleFormat& format)
      : SampleLines(stream), format_(format) {}

 private:
  void write(NamedSample& sample, TextBuffer& text) override {
    const NamedAddress code = sample.code();
    if (format_.hide_unresolved && code.symbol.empty()) return;
    const std::string_view gap = or_else(format_.separator, " ");
    const size_t aligned = format_.separator.empty() ? 1 : 0;
    text.id(sample->pid, 5 * aligned).put(gap);
    text.id(sample->tid, 5 * aligned).put(gap);
    text.put("0x").hex(sample->ip, 16 * aligned, '0').put(gap);
    text.put("0x").hex(sample->addr, 16 * aligned, '0').put(gap);
    if (format_.physical_addresses) text.put("0x").hex(sample->phys_addr, 16, '0').put(gap);
    if (format_.page_sizes) text.put(analysis::page_size_text(sample->data_page_size)).put(gap);
    text.decimal(sample->weight, 5 * aligned).put(gap);
    text.put("0x").hex(sample->data_src.word, 6 * aligned, '0').put(gap);
    text.put(or_else(code.object, "???")).put(':').put(or_else(code.symbol, "???")).put('\n');
  }

  const RawSampleFormat& format_;
};

}  // namespace

analysis::SinkMaker script_lines(const ScriptFormat& format, Output& out) {
  return [&format, stream = LineStream{out}]() mutable {
    return std::make_unique<ScriptLines>(stream, format);
  };
}

analysis::SinkMaker raw_sample_lines(const RawSampleFormat& format, Output& out) {
  out.print("# PID, TID, IP, ADDR, {}{}LOCAL WEIGHT, DSRC, SYMBOL\n",
            format.physical_addresses ? "PHYS ADDR, " : "",
            format.page_sizes ? "DATA PAGE SIZE, " : "");
  return [&format, stream = LineStream{out}]() mutable {
    return std::make_unique<RawSampleLines>(stream, format);
  };
}

}  // namespace amdmem::render
