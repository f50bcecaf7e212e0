#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "amdmem/analysis/cache_line.h"

// Views of contention, beside its findings.
namespace amdmem::analysis {

struct FindingReport;

// How often each pair met on a listed line; or, for memory, who used what.
struct Matrix {
  std::vector<uint32_t> rows, columns;  // ids, rising
  std::vector<uint64_t> cells;          // row by row
  size_t left_out = 0;                  // the least busy, past the size limit

  [[nodiscard]] uint64_t at(size_t row, size_t column) const {
    return cells[row * columns.size() + column];
  }
};

struct SharingMatrices {
  Matrix threads, l3s, nodes;  // symmetric
  Matrix memory;               // CPU node by memory node, over all samples with a physical address
};

// A function whose accesses suffer, and the functions whose writes disturb them.
struct DisturbedFunction {
  struct Writer {
    std::string function;
    uint64_t writes = 0;
    std::vector<uint32_t> lines;
  };

  std::string function;
  double cost_percent = 0;
  AccessCounts counts;
  std::vector<Writer> writers;  // busiest first
};
std::vector<DisturbedFunction> disturbed_functions(const FindingReport& report);

}  // namespace amdmem::analysis
