#include "amdmem/render/recording_text.h"

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"

namespace amdmem::render {

void print_header(const std::vector<analysis::Fact>& facts, Output& out) {
  out.write("# ========\n");
  for (const analysis::Fact& fact : facts) {
    out.print("# {} : {}\n", printable(fact.name), printable(fact.value));
  }
  out.write("# ========\n#\n");
}

void print_record_counts(const analysis::RecordCounts& counts, Output& out) {
  out.print("\nAggregated stats:\n{:>16} events: {:10}\n", "TOTAL", counts.total);
  for (const auto& [name, records] : counts.by_type) {
    out.print("{:>16} events: {:10}  ({:4.1f}%)\n", name, records,
              percent_of(records, counts.total));
  }
  for (const auto& [name, samples] : counts.samples_by_event) {
    out.print("{} stats:\n{:>16} events: {:10}\n", printable(name), "SAMPLE", samples);
  }
}

void print_record(const analysis::DumpedRecord& record, bool with_bytes, Output& out) {
  out.print("\n{}{:#x} [{:#x}]: {}\n", record.stamp, record.offset, record.bytes.size(),
            printable(record.summary));
  for (const std::string& line : record.details) out.write(printable(line) + "\n");
  if (record.decoded && !with_bytes) return;
  constexpr size_t kBytesPerLine = 16;
  out.print(". ... raw event: type {}, size {} bytes\n", record.type, record.bytes.size());
  for (size_t at = 0; at < record.bytes.size(); at += kBytesPerLine) {
    std::string digits, letters;
    for (const unsigned char byte : as_text(record.bytes).substr(at, kBytesPerLine)) {
      digits += fmt::format(" {:02x}", byte);
      letters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    out.print(".  {:04x}: {:<48}  {}\n", at, digits, letters);
  }
}

}  // namespace amdmem::render
