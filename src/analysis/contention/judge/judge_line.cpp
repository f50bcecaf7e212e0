#include "analysis/contention/judge/judge_line.h"

#include <algorithm>
#include <map>

#include "analysis/contention/judge/rounds.h"
#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"

namespace amdmem::analysis {
namespace {

using RowWeight = std::function<uint64_t(const AccessRow&)>;

// How much a row takes part in the fight over its line. A line with enough meetings tells the
// rivals from a thread that only set it up; on any other, every access counts.
uint64_t involvement(const LineEvidence& line, const AccessRow& row) {
  // Rare stores can miss every meeting on a line that HITMs prove to be contended.
  const bool meetings_tell =
      line.meetings >= threshold::kEnoughEvents && line.meetings >= line.counts.hitm();
  return meetings_tell ? std::max(row.meetings, row.transfers()) : row.counts.accesses();
}

bool is_nil_check(const LineOffset& offset) {
  return std::all_of(offset.code.begin(), offset.code.end(),
                     [](const CodeSite& site) { return site.instruction->is_nil_check; });
}

// Marks the offsets that have a real part in the fight, beside the busiest.
void mark_contended(DescribedLine& described, const RowWeight& weight_of) {
  // Stores can be far fewer than loads, so each kind is measured against its own.
  for (const bool writes : {false, true}) {
    std::vector<uint64_t> weights;
    uint64_t heaviest = 1;
    for (const auto& rows : described.rows) {
      uint64_t& weight = weights.emplace_back();
      for (const AccessRow* row : rows) weight += row->writes == writes ? weight_of(*row) : 0;
      heaviest = std::max(heaviest, weight);
    }
    for (size_t index = 0; index < weights.size(); ++index) {
      if (!is_nil_check(described.line.offsets[index]) &&
          double(weights[index]) >= threshold::kContendedShare * double(heaviest))
        described.line.offsets[index].contended = true;
    }
  }
}

// The piece that a thread's access at each offset uses. All of a lock is one, whichever word of it
// was touched.
class Pieces {
 public:
  explicit Pieces(const CacheLine& line) : line_(line) {
    std::map<std::pair<uint32_t, std::string>, uint32_t> elements;
    std::map<std::pair<uint32_t, std::string>, std::vector<size_t>> by_lock;
    for (const LineOffset& offset : line.offsets) {
      const std::string path = offset.fields.empty() ? "" : offset.fields.front().path;
      const auto element = elements.try_emplace(
          {offset.object, path.substr(0, path.rfind(']') + 1)}, elements.size());
      LinePiece& piece = pieces_.emplace_back(LinePiece{
          offset.offset, offset.offset + std::max(offset.size, 1U), element.first->second});
      if (offset.fields.size() == 1 && is_lock(offset.fields.front().type)) widen_to_field(piece);
      if (!offset.fields.empty() && is_lock(offset.fields.front().owner))
        by_lock[{offset.object, path.substr(0, path.rfind('.') + 1)}].push_back(pieces_.size() - 1);
      if (offset.fields.size() == 1 && is_lock(offset.fields.front().type)) continue;
      for (const CodeSite& site : offset.code) {
        for (const uint32_t tid : site.works_on_locks ? site.tids : std::span<const uint32_t>())
          join(nameless_locks_.try_emplace(tid, piece).first->second, piece);
      }
    }
    for (const auto& [lock, members] : by_lock) {
      for (const size_t member : members) join(pieces_[members.front()], pieces_[member]);
      for (const size_t member : members) pieces_[member] = pieces_[members.front()];
    }
  }

  [[nodiscard]] LinePiece of(size_t index, uint32_t tid) const {
    const auto lock = nameless_locks_.find(tid);
    const std::vector<CodeSite>& code = line_.offsets[index].code;
    const bool is_in_lock =
        lock != nameless_locks_.end() &&
        std::any_of(code.begin(), code.end(), [&](const auto& site) {
          return site.works_on_locks && std::binary_search(site.tids.begin(), site.tids.end(), tid);
        });
    LinePiece piece = pieces_[index];
    if (is_in_lock && piece.start >= lock->second.start && piece.end <= lock->second.end)
      piece = lock->second;
    return piece;
  }

 private:
  static void join(LinePiece& whole, const LinePiece& part) {
    whole.start = std::min(whole.start, part.start);
    whole.end = std::max(whole.end, part.end);
  }

  void widen_to_field(LinePiece& piece) const {
    for (const LineField& field : line_.layout) {
      if (piece.start - field.offset < field.size)
        join(piece, {field.offset, field.offset + field.size});
    }
  }

  const CacheLine& line_;
  std::vector<LinePiece> pieces_;                 // by offset
  std::map<uint32_t, LinePiece> nameless_locks_;  // by thread: all that the C library's code used
};

std::vector<Moment> watched_moments(const LineEvidence& evidence, const CacheLine& line,
                                    const Pieces& pieces) {
  std::vector<Moment> moments;
  for (const LineRound& round : evidence.rounds) {
    if (!read_round(round).alternates()) continue;
    Moment& moment = moments.emplace_back();
    for (const LineHit& hit : round.hits) {
      const auto offset =
          std::find_if(line.offsets.begin(), line.offsets.end(), [&](const auto& one) {
            return one.contended && one.offset == hit.offset &&
                   (one.size == hit.width || one.size == 0);
          });
      if (offset == line.offsets.end()) continue;
      moment.push_back({pieces.of(offset - line.offsets.begin(), hit.tid), hit.tid, hit.writes, 1});
    }
  }
  return moments;
}

Moment sampled_moment(const LineEvidence& evidence, const DescribedLine& described,
                      const Pieces& pieces) {
  // Slots that change hands, as in a thread pool, have many writers but never two at once.
  const bool changes_hands =
      evidence.meetings >= threshold::kEnoughEvents &&
      double(evidence.same_byte_meetings) < threshold::kContendedShare * double(evidence.meetings);
  Moment moment;
  for (size_t index = 0; index < described.rows.size(); ++index) {
    const LineOffset& offset = described.line.offsets[index];
    for (const AccessRow* row : described.rows[index]) {
      if (!offset.contended || involvement(evidence, *row) == 0) continue;
      const LinePiece piece = pieces.of(index, row->tid);
      // Whichever of the loads are updates, it is clear what to part if no bytes have two users.
      const bool may_write = evidence.may_hide_updates && offset.tids.size() == 1;
      moment.push_back({piece, changes_hands && offset.writers.size() > 1 ? ~piece.start : row->tid,
                        row->writes || may_write, double(involvement(evidence, *row))});
    }
  }
  return moment;
}

double weight_of(const Moment& moment) {
  double weight = 0;
  for (const PieceUse& use : moment) weight += use.weight;
  return weight;
}

void scale(Moment& moment, double factor) {
  for (PieceUse& use : moment) use.weight *= factor;
}

// Watchpoints see every access, where samples see the slow ones. But a round covers half a line,
// and its traps can send threads down a rare path. So it counts as far as it saw the pieces that
// have the samples, and the samples make up the rest.
void weigh_and_add(Moment sampled, std::vector<Moment>& watched) {
  const double samples = weight_of(sampled);
  if (samples == 0) return;
  double rest = watched.empty() ? samples : 0;
  for (Moment& round : watched) {
    double seen = 0;
    for (const PieceUse& use : sampled) {
      const bool was_hit = std::any_of(round.begin(), round.end(), [&](const PieceUse& hit) {
        return hit.piece.start < use.piece.end && use.piece.start < hit.piece.end;
      });
      seen += was_hit ? use.weight / samples : 0;
    }
    rest += weight_of(round) * (1 - seen * seen);
    scale(round, seen * seen);
  }
  scale(sampled, std::min(rest / samples, 1.0));
  watched.push_back(std::move(sampled));
}

std::vector<uint32_t> offsets_in(const LinePiece& piece, const CacheLine& line,
                                 const Pieces& pieces) {
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < line.offsets.size(); ++index) {
    const LineOffset& offset = line.offsets[index];
    if (offset.contended && std::any_of(offset.tids.begin(), offset.tids.end(), [&](uint32_t tid) {
          const LinePiece own = pieces.of(index, tid);
          return own.start == piece.start && own.end == piece.end;
        })) {
      indices.push_back(index);
    }
  }
  return indices;
}

}  // namespace

bool stands_alone(const LineEvidence& line) {
  return line.meetings >= threshold::kEnoughEvents || line.transfers() >= 2;
}

Parting judge_line(const LineEvidence& evidence, bool is_confirmed, DescribedLine& described) {
  const RowWeight by_samples = [&](const AccessRow& row) { return involvement(evidence, row); };
  const RowWeight by_hits = [&](const AccessRow& row) { return is_confirmed ? row.hits : 0; };
  mark_contended(described, by_samples);
  mark_contended(described, by_hits);
  CacheLine& line = described.line;
  for (size_t index = 0; index < line.offsets.size(); ++index) {
    LineOffset& offset = line.offsets[index];
    for (const AccessRow* row : described.rows[index]) {
      if (row->writes && (!offset.contended || by_samples(*row) + by_hits(*row) > 0))
        insert_id(offset.writers, row->tid);
    }
  }
  const Pieces pieces(line);
  std::vector<Moment> moments =
      is_confirmed ? watched_moments(evidence, line, pieces) : std::vector<Moment>();
  weigh_and_add(sampled_moment(evidence, described, pieces), moments);
  Parting parting = best_parting(moments);
  std::map<std::pair<int64_t, int64_t>, std::vector<uint32_t>> known;
  const auto offsets_of = [&](const LinePiece& piece) -> const std::vector<uint32_t>& {
    const auto [entry, is_new] = known.try_emplace({piece.start, piece.end});
    if (is_new) entry->second = offsets_in(piece, line, pieces);
    return entry->second;
  };
  for (const auto& [first, second] : parting.rivals) {
    for (const uint32_t one : offsets_of(first)) {
      for (const uint32_t other : offsets_of(second)) {
        if (one < other) line.rivals.emplace_back(one, other);
      }
    }
  }
  std::sort(line.rivals.begin(), line.rivals.end());
  return parting;
}

}  // namespace amdmem::analysis
