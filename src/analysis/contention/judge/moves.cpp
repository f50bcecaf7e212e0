#include "analysis/contention/judge/moves.h"

#include <map>

#include "amdmem/base/percent.h"
#include "analysis/contention/judge/concurrency.h"
#include "analysis/contention/judge/ranges.h"
#include "analysis/contention/judge/rounds.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

// In samples: what contention would explain of a thread's visits.
Estimate stall_in(const VisitTime& time) {
  return threshold::kStallAtLock.scaled(double(time.locked)) +
         threshold::kStallAtAccess.scaled(double(time.waiting - time.locked)) +
         threshold::kStallNearAccess.scaled(double(time.nearby_shares) / kSharesPerSample);
}

// One basis for a whole cause, so that a stray load does not change what its stores are worth.
CostBasis basis_of(const EvidenceList& lines, const Survey& survey) {
  if (survey.ticks > 0) return CostBasis::kCpuTime;
  uint64_t timed = 0, samples = 0;
  for (const LineEvidence* line : lines) {
    timed += line->contended_timed_loads;
    samples += line->contended_samples;
  }
  return timed > 0 && double(timed) >= threshold::kMinorShare * double(samples)
             ? CostBasis::kLoadLatency
             : CostBasis::kSamples;
}

// The chance that a round had both sides of a fight in view.
double coverage_of(const LineRound& round, const LineEvidence& line) {
  std::map<uint32_t, std::pair<uint64_t, bool>> threads;  // weight, and whether it was in view
  for (const AccessRow& row : line.rows) {
    auto& [weight, is_covered] = threads[row.tid];
    weight += row.counts.accesses() + row.hits;
    is_covered = is_covered || (round.words >> row.offset / perfdata::kWatchedWordSize & 1) != 0;
  }
  double covered = 0, total = 0;
  for (const auto& [tid, thread] : threads) {
    total += double(thread.first);
    covered += thread.second ? double(thread.first) : 0;
  }
  const double share = total > 0 ? covered / total : 0;
  return share * share;
}

// What the rounds on some lines saw.
struct RoundCounts {
  double alternating = 0, quiet = 0;

  [[nodiscard]] bool can_lower() const { return quiet >= threshold::kQuietRoundsThatTell; }
  // The part of the time in which threads alternate. Among quiet rounds, one may be a stray.
  [[nodiscard]] Estimate busy_share() const {
    if (!can_lower()) return exactly(alternating > 0 ? 1 : 0);
    const double all = alternating + quiet;
    return {alternating / all, std::max(alternating - 1, 0.0) / all,
            std::min(count_range(alternating).high + 1, all + 1) / (all + 1)};
  }
};

// Each is a line's, and in samples.
class LineModel {
 public:
  LineModel(const LineEvidence& line, const Survey& survey,
            const std::vector<uint32_t>& near_meetings)
      : line_(line), survey_(survey) {
    for (const LineRound& round : line.rounds) {
      const RoundReading& reading = readings_.emplace_back(read_round(round));
      counts_.alternating += reading.alternates();
      // A fight may only have paused if no samples met then, or if a user was kept off its CPU.
      if (reading.outcome == RoundReading::Outcome::kQuiet &&
          std::binary_search(near_meetings.begin(), near_meetings.end(), round.number)) {
        counts_.quiet +=
            coverage_of(round, line) * (round.was_starved ? threshold::kStarvedRoundWeight : 1);
      }
    }
  }

  [[nodiscard]] const LineEvidence& line() const { return line_; }
  [[nodiscard]] const RoundCounts& counts() const { return counts_; }
  [[nodiscard]] const std::vector<RoundReading>& readings() const { return readings_; }

  // Were its threads there together: each loses as much as its rivals spend in taking the line.
  [[nodiscard]] Estimate against_sampled_rivals() const {
    Estimate all, writing, total;
    for (const LineUser& user : line_.users) {
      all = all + stall_of(user);
      writing = writing + stall_in(user.writing);
    }
    for (const LineUser& user : line_.users) {
      const Estimate rivals = user.writing.count > 0 ? all + stall_of(user).scaled(-1)
                                                     : writing + stall_in(user.writing).scaled(-1);
      total = total + lesser(stall_of(user), rivals);
    }
    return total;
  }

  // The mean over the alternating rounds, of rate times price.
  [[nodiscard]] Estimate against_watched_rivals() const {
    const Estimate price = threshold::kMoveNanoseconds[static_cast<size_t>(line_.travel)];
    Estimate total;
    for (const RoundReading& reading : readings_) {
      if (!reading.alternates()) continue;
      for (const RoundReading::Thread& own : reading.threads) {
        const LineUser* user = line_.user(own.tid);
        Estimate rate;
        for (const RoundReading::Thread& rival : reading.threads) {
          if (rival.tid != own.tid && !rival.is_locked && (rival.writes || own.writes))
            rate = rate + rival.pace;
        }
        rate = lesser(rate, own.pace);
        const double samples = survey_.samples_of(own.tid);
        Estimate lost =
            lesser(user != nullptr ? stall_of(*user) : Estimate{}, (rate * price).scaled(samples));
        // A plain store does not wait. It holds up the stores behind it, wherever those go.
        if (own.writes && !own.is_locked) {
          const double at_stores = double(survey_.store_samples) / double(survey_.time_samples());
          lost.high = std::max(lost.high, samples * std::min(rate.high * price.high, at_stores));
        }
        total = total + lost.scaled(1 / counts_.alternating);
      }
    }
    return total;
  }

  // All that its threads did, here or elsewhere.
  [[nodiscard]] double threads_samples() const {
    double samples = 0;
    for (const LineUser& user : line_.users) samples += survey_.samples_of(user.tid);
    return samples;
  }

 private:
  // Where HITMs can be seen, a thread that only reads and has none did not lose the line.
  [[nodiscard]] Estimate stall_of(const LineUser& user) const {
    const bool sees_transfers = survey_.totals.hitm() + survey_.totals.peer_hits > 0;
    return sees_transfers && line_.transfers() == 0 && user.writing.count == 0 ? Estimate{}
                                                                               : stall_in(user.all);
  }

  const LineEvidence& line_;
  const Survey& survey_;
  std::vector<RoundReading> readings_;
  RoundCounts counts_;
};

// A round on another line speaks for this one only as far as that line is as hot.
RoundCounts rounds_for(const LineEvidence& line, const std::vector<const LineModel*>& watched) {
  RoundCounts counts;
  for (const LineModel* other : watched) {
    const double likeness = std::min(
        double(other->line().counts.accesses() + 1) / double(line.counts.accesses() + 1), 1.0);
    counts.alternating += likeness * other->counts().alternating;
    counts.quiet += likeness * other->counts().quiet;
  }
  return counts;
}

// From 0 to 1: how much of the time of a round's threads its moves would explain.
double balance_of(const RoundReading& reading) {
  const double densest = 1 / threshold::kMoveNanoseconds[0].high;
  double fastest = 0, all = 0;
  for (const RoundReading::Thread& thread : reading.threads) {
    fastest = std::max(fastest, std::min(thread.pace.high, densest));
    all += std::min(thread.pace.high, densest);
  }
  return fastest > 0 ? std::min((all - fastest) / fastest, 1.0) : 0;
}

// Each random pick stands for an equal part of its instruction's samples. Returns those samples.
VisitTime picked_time(const std::vector<const LineModel*>& watched, const Survey& survey) {
  std::map<uint64_t, double> picks;  // by instruction
  size_t lines = 0;
  for (const LineModel* model : watched) {
    bool was_picked = false;
    for (size_t at = 0; at < model->readings().size(); ++at) {
      const uint64_t ip = model->line().rounds[at].picked_by;
      if (ip == 0 || !model->readings()[at].alternates()) continue;
      picks[ip] += balance_of(model->readings()[at]);
      was_picked = true;
    }
    lines += was_picked;
  }
  VisitTime time;
  // One line speaks only for itself.
  if (lines < 2) return time;
  for (const auto& [ip, count] : picks) {
    const Survey::Picked& picked = survey.picked.at(ip);
    const double part = count / double(picked.rounds);
    time.count += uint64_t(part * double(picked.samples));
    time.waiting += uint64_t(part * double(picked.waiting));
  }
  time.nearby_shares = (time.count - time.waiting) * kSharesPerSample;
  return time;
}

void add_spread(const std::vector<const LineModel*>& watched, const Survey& survey,
                CauseMoves& moves) {
  const VisitTime picked = picked_time(watched, survey);
  double seen = 0;
  for (const LineMoves& line : moves.lines)
    seen += line.cost.percent > 0 ? double(line.evidence->sampled_shares) / kSharesPerSample : 0;
  // A few picks make a rough estimate, so it is used only where most of the lines went unseen.
  if (double(picked.count) <= 2 * seen || moves.basis == CostBasis::kLoadLatency) return;
  const double unseen = (1 - seen / double(picked.count)) * 100 / double(survey.time_samples());
  moves.spread = (stall_in(picked) * threshold::kSpreadDoubt).scaled(unseen);
  moves.spread_share = double(picked.count) * unseen;
}

}  // namespace

Estimate CauseMoves::total() const {
  Estimate sum = spread;
  for (const LineMoves& line : lines) sum += line.cost;
  return sum;
}

Estimate estimate_seldom_used(const EvidenceList& lines, const Survey& survey) {
  Estimate stall;
  double misses = 0;
  for (const LineEvidence* line : lines) {
    for (const LineRound& round : line->rounds) {
      const RoundReading reading = read_round(round);
      if (round.picked_by == 0 || reading.alternates() || reading.needless_misses == 0) continue;
      const Survey::Picked& picked = survey.picked.at(round.picked_by);
      misses += reading.needless_misses;
      // Between two equal threads, every other access misses, and those take nearly all the time.
      const double part = std::min(2.0 * reading.needless_misses / reading.returns, 1.0);
      stall = stall + threshold::kStallAtAccess.scaled(part * double(picked.waiting) /
                                                       double(picked.rounds));
    }
  }
  return misses == 0
             ? Estimate{}
             : (stall * count_range(misses)).scaled(100 / misses / double(survey.time_samples()));
}

CauseMoves estimate_moves(const EvidenceList& lines, const Survey& survey) {
  CauseMoves moves{basis_of(lines, survey)};
  std::vector<uint32_t> near_meetings;
  Interleaving pooled;
  double accesses = 1;
  for (const LineEvidence* line : lines) {
    for (const uint32_t round : line->rounds_near_meetings) insert_id(near_meetings, round);
    pooled.add(*line);
    accesses += double(line->counts.accesses());
  }
  std::vector<LineModel> models;
  for (const LineEvidence* line : lines) models.emplace_back(*line, survey, near_meetings);
  std::vector<const LineModel*> watched;
  for (const LineModel& model : models) {
    if (!model.readings().empty()) watched.push_back(&model);
  }

  const double percent_per_sample = 100 / double(std::max<uint64_t>(survey.time_samples(), 1));
  for (const LineModel& model : models) {
    const LineEvidence& line = model.line();
    Interleaving own;
    own.add(line);
    const RoundCounts rounds = rounds_for(line, watched);
    const bool is_confirmed = model.counts().alternating > 0 && rounds.busy_share().low > 0;
    const bool has_rivals = line.users.size() > 1 && line.cpus.size() != 1;
    // IBS also sets HitM on a line that its own core dirtied, so there a rival must be seen.
    const Estimate sampled = !has_rivals                              ? Estimate{}
                             : line.transfers() > 0 && !survey.is_ibs ? exactly(1)
                             : own.has_enough_pairs()                 ? own.concurrency()
                                                                      : pooled.concurrency();
    const Estimate together = is_confirmed ? greater(sampled, rounds.busy_share()) : sampled;
    LineMoves& result = moves.lines.emplace_back(LineMoves{&line, {}, {}, is_confirmed});
    if (moves.basis == CostBasis::kLoadLatency) {
      const Estimate latency = threshold::kLatencyOfMoves.scaled(
          percent_of(line.transfers() > 0 ? line.transfer_latency : line.counts.latency,
                     survey.totals.latency));
      result.by_samples_alone = latency * sampled;
      result.cost = latency * together;
    } else {
      const Estimate stall = model.against_sampled_rivals().scaled(percent_per_sample);
      result.by_samples_alone = stall * sampled;
      result.cost = greater(
          stall * together,
          (model.against_watched_rivals() * rounds.busy_share()).scaled(percent_per_sample));
    }
    // Rounds may lower what addresses suggest, but never what the hardware saw.
    if (rounds.can_lower() && line.transfers() == 0) {
      const double part = double(line.counts.accesses()) / accesses;
      result.cost = lesser(result.cost, rounds.busy_share().scaled(part * model.threads_samples() *
                                                                   percent_per_sample));
    }
  }
  add_spread(watched, survey, moves);
  return moves;
}

}  // namespace amdmem::analysis
