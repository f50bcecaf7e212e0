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

}  // namespace amdmem::render
