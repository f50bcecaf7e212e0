#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "amdmem/analysis/cache_line.h"

// How many of a line's moves would go if its bytes were parted, and which bytes those are.
namespace amdmem::analysis {

// Bytes of a line that cannot be parted from each other, such as a field or a whole lock.
struct LinePiece {
  uint32_t start = 0, end = 0;
  // Pieces of one object, or of one element of an array, may be read in one visit.
  uint32_t element = 0;

  bool operator==(const LinePiece&) const = default;
};

struct PieceUse {
  LinePiece piece;
  uint32_t user = 0;  // a thread
  bool writes = false;
  double weight = 0;
};

// Uses that happen at one time. Tasks move between threads, so only there is a thread one owner.
using Moment = std::vector<PieceUse>;

struct Parting {
  double moves = 0, saved = 0;
  std::vector<std::pair<LinePiece, LinePiece>> rivals;  // worth parting; the earlier first

  // False sharing if nearly all the moves would go, and true if hardly any would.
  [[nodiscard]] Verdict verdict() const;
};

Parting best_parting(const std::vector<Moment>& moments);

}  // namespace amdmem::analysis
