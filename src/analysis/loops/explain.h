#pragma once

#include "analysis/loops/loop_findings.h"

// One function for each kind of finding, which says whether a row has that problem.
namespace amdmem::analysis {

struct Explanation {
  Problem problem;
  double gain = 1;  // how many times as fast the row's loop would be
  FindingData data;
  // Rows with one kind of problem and one subject take one change, and so make one finding.
  std::string subject;
  // Those of the row's samples that show the problem, if the source tells them apart. Such a
  // problem stands beside any other that the row has.
  std::optional<AccessTally::Part> measured;
  // The change rewrites the loop, so it bears on the ticks beside the accesses too.
  bool is_of_whole_loop = false;
};

using Explainer = std::optional<Explanation>(const LoopRow& row, const LoopFacts& facts);
Explainer explain_sparse_struct, explain_stride, explain_padded_struct, explain_scattering,
    explain_split_access, explain_page_walks, explain_remote_memory;

// The row's object, and the user's struct around the access.
FindingData data_of(const LoopRow& row);
// Cycles that a step of the row's loop takes if nothing misses, shared among the rows like it.
double work_of(const LoopRow& row, const LoopFacts& facts);
// How many of the row's misses the CPU can have in flight.
double overlap_of(const LoopRow& row);
// Nothing if the recording does not say.
std::optional<bool> is_on_huge_pages(const LoopRow& row);
// The model's, overruled by what a hardware source measured and by the pages that the data is on.
Service service_of(const LoopRow& row, Service modelled);
LevelChange level_change(const LoopRow& row, const Service& now, const Service& after);
// Whether it comes back for the other bytes of its lines, as a walk down columns does.
bool walks_columns(const LoopRow& row);

// What scattered accesses go through.
struct Shape {
  std::optional<Structure> structure;  // nothing for objects that pointers lead to
  Container container = Container::kNone;
  uint64_t table = 0;              // the instruction that reads a hash table's buckets
  uint64_t pointers = 0;           // or an array of pointers, in order
  const LoopRow* chain = nullptr;  // whose links lead to the data
};
Shape shape_of(const LoopRow& row, const LoopFacts& facts);

}  // namespace amdmem::analysis
