#include "analysis/contention/judge/parting.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <numeric>
#include <span>
#include <tuple>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

using Group = std::vector<size_t>;  // of pieces that share a line, by element

// An access that covers a smaller piece counts as a use of each piece that it overlaps.
std::vector<LinePiece> smallest_pieces(const std::vector<Moment>& moments) {
  std::vector<LinePiece> all;
  for (const Moment& moment : moments) {
    for (const PieceUse& use : moment) all.push_back(use.piece);
  }
  std::sort(all.begin(), all.end(), [](const LinePiece& a, const LinePiece& b) {
    return std::tuple(a.end - a.start, a.start, a.element) <
           std::tuple(b.end - b.start, b.start, b.element);
  });
  std::vector<LinePiece> pieces;
  for (const LinePiece& piece : all) {
    if (std::none_of(pieces.begin(), pieces.end(), [&](const LinePiece& smaller) {
          return piece.start <= smaller.start && smaller.end <= piece.end;
        })) {
      pieces.push_back(piece);
    }
  }
  std::sort(pieces.begin(), pieces.end(), [](const LinePiece& a, const LinePiece& b) {
    return std::tie(a.element, a.start) < std::tie(b.element, b.start);
  });
  return pieces;
}

// Of some accesses, those that follow a rival's, where both come at random.
double misses(double own, double rivals) { return own > 0 ? own * rivals / (own + rivals) : 0; }

// The moves that any group of a line's pieces would have, on a line of its own.
class MoveCounter {
 public:
  MoveCounter(const std::vector<Moment>& moments, const std::vector<LinePiece>& pieces)
      : pieces_(pieces), weights_(pieces.size()), users_of_(pieces.size()) {
    for (const Moment& moment : moments) {
      std::map<uint32_t, std::vector<Use>> by_user;
      for (const PieceUse& use : moment) {
        std::vector<Use>& uses = by_user.try_emplace(use.user, pieces.size()).first->second;
        for (size_t at = 0; at < pieces.size(); ++at) {
          if (use.piece.end <= pieces[at].start || pieces[at].end <= use.piece.start) continue;
          uses[at].accesses += use.weight;
          uses[at].writes += use.writes ? use.weight : 0;
          weights_[at] += use.weight;
        }
      }
      for (auto& [user, uses] : by_user) {
        for (size_t at = 0; at < pieces.size(); ++at) {
          if (uses[at].accesses > 0) users_of_[at].push_back(users_.size());
        }
        users_.push_back({&moment, std::move(uses)});
      }
    }
    for (size_t at = 0; at < pieces.size(); ++at) alone_.push_back(moves(std::array{at}));
  }

  [[nodiscard]] double weight_of(size_t piece) const { return weights_[piece]; }
  [[nodiscard]] double moves_alone(size_t piece) const { return alone_[piece]; }

  // A write misses after any visit by another thread, and a read after another's write.
  double moves(std::span<const size_t> group) {
    double total = 0;
    // Most pieces have few of the users.
    present_.clear();
    for (const size_t piece : group) {
      merged_.clear();
      std::set_union(present_.begin(), present_.end(), users_of_[piece].begin(),
                     users_of_[piece].end(), std::back_inserter(merged_));
      present_.swap(merged_);
    }
    for (auto user = present_.begin(); user != present_.end();) {
      Use all;
      visits_.clear();
      for (const Moment* moment = users_[*user].moment;
           user != present_.end() && users_[*user].moment == moment; ++user) {
        const Use& own = visits_.emplace_back(visits_to(group, users_[*user].uses));
        all = {all.accesses + own.accesses, all.writes + own.writes};
      }
      for (const Use& own : visits_) {
        total += misses(own.writes, all.accesses - own.accesses) +
                 misses(own.accesses - own.writes, all.writes - own.writes);
      }
    }
    return total;
  }

 private:
  struct Use {
    double accesses = 0, writes = 0;
  };
  struct User {
    const Moment* moment = nullptr;
    std::vector<Use> uses;  // by piece
  };

  // The line can be taken between two writes, but reads come along with the visit to their element.
  [[nodiscard]] Use visits_to(std::span<const size_t> group, const std::vector<Use>& uses) const {
    Use total, element;
    for (size_t at = 0; at < group.size(); ++at) {
      element = {std::max(element.accesses, uses[group[at]].accesses),
                 element.writes + uses[group[at]].writes};
      if (at + 1 < group.size() && pieces_[group[at + 1]].element == pieces_[group[at]].element)
        continue;
      total = {total.accesses + std::max(element.accesses, element.writes),
               total.writes + element.writes};
      element = {};
    }
    return total;
  }

  const std::vector<LinePiece>& pieces_;
  std::vector<double> weights_, alone_;
  std::vector<User> users_;                    // one moment's after another
  std::vector<std::vector<size_t>> users_of_;  // by piece
  std::vector<size_t> present_, merged_;
  std::vector<Use> visits_;
};

Group with(Group group, size_t piece) {
  group.insert(std::lower_bound(group.begin(), group.end(), piece), piece);
  return group;
}

// Each piece, the busiest first, goes where it adds the fewest moves.
std::vector<Group> best_groups(MoveCounter& counter, Group pieces) {
  std::stable_sort(pieces.begin(), pieces.end(),
                   [&](size_t a, size_t b) { return counter.weight_of(a) > counter.weight_of(b); });
  std::vector<Group> groups;
  std::vector<double> moves;
  for (const size_t piece : pieces) {
    size_t best = groups.size();
    double least = counter.moves_alone(piece);
    for (size_t at = 0; at < groups.size(); ++at) {
      const double added = counter.moves(with(groups[at], piece)) - moves[at];
      if (added <= least) std::tie(best, least) = std::pair(at, added);
    }
    groups.resize(std::max(groups.size(), best + 1));
    moves.resize(groups.size());
    groups[best] = with(groups[best], piece);
    moves[best] += least;
  }
  return groups;
}

}  // namespace

Verdict Parting::verdict() const {
  if (moves <= 0) return Verdict::kUnknown;
  if (moves - saved < threshold::kMinorShare * moves) return Verdict::kFalseSharing;
  return saved < threshold::kWorthParting * moves ? Verdict::kTrueSharing : Verdict::kMixed;
}

Parting best_parting(const std::vector<Moment>& moments) {
  const std::vector<LinePiece> pieces = smallest_pieces(moments);
  MoveCounter counter(moments, pieces);
  Group all(pieces.size());
  std::iota(all.begin(), all.end(), 0);
  Parting parting{counter.moves(all)};
  parting.saved = parting.moves;
  std::vector<size_t> group_of(pieces.size());
  for (const Group& group : best_groups(counter, all)) {
    parting.saved -= counter.moves(group);
    for (const size_t piece : group) group_of[piece] = group.front();
  }
  parting.saved = std::max(parting.saved, 0.0);

  std::vector<std::tuple<double, size_t, size_t>> gains;
  double most = 0;
  for (const size_t second : all) {
    for (size_t first = 0; first < second; ++first) {
      if (group_of[first] == group_of[second]) continue;
      const double gain = counter.moves(std::array{first, second}) - counter.moves_alone(first) -
                          counter.moves_alone(second);
      gains.emplace_back(gain, first, second);
      most = std::max(most, gain);
    }
  }
  // Where a few pairs have most of the gain, the others are not worth a pad.
  const double least =
      std::clamp(threshold::kWorthParting * parting.moves, threshold::kMinorShare * most, most / 2);
  for (const auto& [gain, first, second] : gains) {
    if (gain <= 0 || gain < least) continue;
    const bool is_in_order = pieces[first].start < pieces[second].start;
    parting.rivals.emplace_back(pieces[is_in_order ? first : second],
                                pieces[is_in_order ? second : first]);
  }
  return parting;
}

}  // namespace amdmem::analysis
