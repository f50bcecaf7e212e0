#pragma once

#include <variant>

#include "amdmem/analysis/sharing.h"
#include "amdmem/symbols/language.h"

// The ways, other than contention, in which data layout slows a program. Sizes are in bytes.
namespace amdmem::analysis {

// A loop uses few bytes of each line that it fetches.
struct SparseStruct {
  uint64_t element_size = 0, used = 0, span = 0;
  // For each thousand elements: now, with the used bytes side by side, and in an array of their
  // own.
  uint64_t lines_now = 0, lines_if_reordered = 0, lines_if_split = 0;
};

// An instruction steps a line or more at a time, and comes back for the rest of the line later.
struct Strided {
  uint64_t stride = 0, span = 0;
};

// A load's address comes from the load before it, and the addresses are scattered.
struct PointerChasing {
  uint64_t span = 0;
};

struct SplitAccess {
  uint64_t width = 0;
  bool is_locked = false;
};

// Of an object's sampled loads, those served by another node's memory; or that missed the TLB.
struct RemoteMemory {
  uint64_t loads = 0, of = 0;
};
struct PageWalks {
  uint64_t loads = 0, of = 0;
};

struct LocalityFinding {
  std::variant<SparseStruct, Strided, PointerChasing, SplitAccess, RemoteMemory, PageWalks> problem;
  std::string object, type;  // empty if unknown
  std::vector<std::string> fields, functions;
  symbols::SourceLine source;
  symbols::Language language = symbols::Language::kUnknown;
  double cost_percent = 0;  // the share in its instructions
  CostBasis cost_basis = CostBasis::kSamples;
};

// Everything worth changing in a recording.
struct Advisory {
  SharingReport sharing;
  std::vector<LocalityFinding> locality;  // worst first
  bool followed_loads = false;            // with execution breakpoints, or had no need to
};

// Throws Error if the recording has no memory samples.
Advisory find_advice(Session& session, const SharingOptions& options);

}  // namespace amdmem::analysis
