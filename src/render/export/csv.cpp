#include <absl/container/flat_hash_map.h>

#include "amdmem/analysis/data_source_text.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/access.h"
#include "amdmem/render/export.h"
#include "render/text/sample_lines.h"

namespace amdmem::render {
namespace {

using analysis::NamedAddress;
using analysis::NamedSample;

constexpr std::string_view kColumns =
    "recording,event,time_ns,cpu,pid,tid,comm,period,ip,symbol,symbol_offset,dso,build_id,"
    "addr,data_symbol,data_offset,data_dso,phys_addr,width,latency,op,level,snoop,tlb,locked";
constexpr std::string_view kTypeColumns = ",source,type,type_offset,field,allocated_at";

// Each of these writes a comma, then a field; an unknown value is an empty field.

void put_text(std::string_view printable_text, TextBuffer& row) {
  row.put(',');
  if (printable_text.empty()) return;
  row.put('"');
  // A spreadsheet would run a formula, quoted or not.
  const size_t first = printable_text.find_first_not_of(' ');
  if (first != std::string_view::npos && std::strchr("=+-@", printable_text[first]) != nullptr) {
    row.put('\'');
  }
  for (size_t quote = 0; (quote = printable_text.find('"')) != std::string_view::npos;) {
    row.put(printable_text.substr(0, quote + 1)).put('"');
    printable_text.remove_prefix(quote + 1);
  }
  row.put(printable_text).put('"');
}

void put_number(bool known, uint64_t value, TextBuffer& row) {
  row.put(',');
  if (known) row.decimal(value);
}

void put_address(uint64_t address, TextBuffer& row) {
  row.put(',');
  if (address != 0) row.put("0x").hex(address);
}

void put_names(const NamedAddress& named, TextBuffer& row) {
  put_text(named.symbol, row);
  put_number(!named.symbol.empty(), named.symbol_offset, row);
  put_text(named.object, row);
}

class CsvLines : public SampleLines {
 public:
  CsvLines(LineStream& stream, const analysis::Session& session, bool with_types)
      : SampleLines(stream), with_types_(with_types) {
    for (const perfdata::Event& event : session.recording().events()) {
      TextBuffer start;
      put_text(printable(session.recording().path()), start);
      put_text(printable(event.name), start);
      starts_.emplace_back(start.text().substr(1));
    }
    for (const symbols::Object& object : session.spaces().objects()) {
      build_ids_.push_back(to_hex(object.build_id));
    }
  }

 private:
  void write(NamedSample& sample, TextBuffer& row) override {
    const perfdata::Event& event = sample.event();
    if (!analysis::is_reported(event)) return;
    row.put(starts_[sample->event]);
    put_number(event.has(PERF_SAMPLE_TIME), sample->time, row);
    for (const uint32_t id : {sample->cpu, sample->pid, sample->tid}) {
      put_number(id != perfdata::kNone, id, row);
    }
    put_text(sample.comm(), row);
    put_number(true, sample->period, row);
    put_address(sample->ip, row);
    const NamedAddress code = sample.code();
    put_names(code, row);
    put_text(code.object.empty() ? std::string_view() : build_ids_[code.place.mapping->object],
             row);
    put_address(sample->addr, row);
    put_names(sample.at(sample->addr), row);
    put_address(sample->phys_addr, row);
    const uint8_t width = perfdata::own_access(event, *sample).width;
    put_number(width != 0, width, row);
    put_number(sample->weight != 0, sample->weight, row);
    row.put(source_fields(sample->data_src));
    if (with_types_) put_types(sample, code, row);
    row.put('\n');
  }

  const std::string& source_fields(perfdata::DataSource source) {
    constexpr size_t kMaxRemembered = 4096;
    if (sources_.size() == kMaxRemembered) sources_.clear();
    std::string& fields = sources_[source.word];
    if (!fields.empty()) return fields;
    TextBuffer row;
    for (const auto text : {analysis::op_text, analysis::level_text, analysis::snoop_text,
                            analysis::tlb_text, analysis::lock_text}) {
      put_text(text(source) == "N/A" ? "" : text(source), row);
    }
    return fields = row.text();
  }

  static void put_types(NamedSample& sample, const NamedAddress& code, TextBuffer& row) {
    put_text(printable(sample.names().source(code.place).brief()), row);
    const analysis::DataType& type = sample.names().data_type(*sample);
    put_text(printable(type.name), row);
    put_number(!type.name.empty(), type.offset, row);
    put_text(printable(type.field), row);
    put_text(printable(sample.names().allocation_site(*sample)), row);
  }

  bool with_types_;
  std::vector<std::string> starts_, build_ids_;  // by event, and by object
  absl::flat_hash_map<uint64_t, std::string> sources_;
};

}  // namespace

void write_csv_header(bool with_types, Output& out) {
  out.print("{}{}\n", kColumns, with_types ? kTypeColumns : "");
}

analysis::SinkMaker csv_rows(const analysis::Session& session, bool with_types, Output& out) {
  return [&session, with_types, stream = LineStream{out}]() mutable {
    return std::make_unique<CsvLines>(stream, session, with_types);
  };
}

}  // namespace amdmem::render
