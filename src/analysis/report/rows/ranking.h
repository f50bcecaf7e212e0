#pragma once

#include <vector>

#include "amdmem/analysis/report.h"
#include "analysis/report/rows/row_buckets.h"
#include "analysis/report/rows/row_table.h"

namespace amdmem::analysis {

// Sums rows by key and puts them in order, in bounded memory. Workers first merge what they can
// in small tables and deal the rest into partitions by hash. Each partition is then merged alone
// and dealt into pages by rank. A page is sorted only when it is read.
class Ranking {
 public:
  Ranking(RowLayout layout, uint64_t expected_rows, size_t memory_bytes);

  // One worker's way in.
  class Feeder {
   public:
    explicit Feeder(Ranking& ranking);
    void add(const uint64_t* row) {
      table_.add(row);
      if (table_.full()) flush();
    }
    void flush();

   private:
    Ranking& ranking_;
    RowTable table_;
    std::vector<uint32_t> partitions_;
  };

  // A key's labels in order, and where each of the ids in the fed rows stands among them.
  struct SortedLabels {
    std::vector<Label> labels;
    std::vector<uint32_t> index_of_id;
  };

  // After every feeder's last flush. Fills in the report's rows, and its events' pages.
  void finish(std::vector<SortedLabels> keys, double percent_limit, const Session& session,
              Report& report) &&;

 private:
  RowLayout layout_;
  size_t feeder_rows_, partition_count_, memory_bytes_;
  RowBuckets partitions_;
};

}  // namespace amdmem::analysis
