#include "analysis/contention/judge/limits.h"

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {

std::optional<Note> why_undecided(const Survey& survey, uint32_t machine_cpus) {
  if (survey.samples > 0 && survey.ticks == 0 && survey.totals.accesses() == 0)
    return Note{Note::Kind::kNoLoadsOrStores};
  if (double(survey.unreadable_ticks) > threshold::kUnreadableShare * double(survey.ticks))
    return Note{Note::Kind::kUnreadableCode, survey.unreadable_ticks, survey.ticks};
  if (survey.telling_samples() < threshold::kFewSamples)
    return Note{Note::Kind::kFewSamples, survey.samples};
  const auto samples = double(survey.samples);
  const bool has_threads =
      double(survey.busiest_thread_samples) < threshold::kSoleThreadShare * samples;
  // On one CPU, a program may well have chosen to start one thread.
  if (machine_cpus == 1 ||
      (has_threads && double(survey.samples_at_once) < threshold::kAtOnceShare * samples))
    return Note{Note::Kind::kNeverAtOnce};
  if (survey.totals.stores == 0 && survey.totals.hitm() == 0 && survey.ticks == 0)
    return Note{Note::Kind::kNoStores};
  return std::nullopt;
}

double unseen_saving(const Survey& survey, bool was_watched) {
  const uint64_t hidden = was_watched ? survey.unreadable_ticks : survey.hidden_ticks;
  return 100 * threshold::kStallAtAccess.low *
         (double(hidden) / double(std::max<uint64_t>(survey.time_samples(), 1)) +
          threshold::kSamplesToShow / double(std::max<uint64_t>(survey.telling_samples(), 1)));
}

bool could_show(const FindingReport& other, const Finding& finding, const FindingReport& own) {
  const Contention* contention = finding.contention();
  if (other.undecided && (contention != nullptr || !other.undecided->hides_only_contention()))
    return false;
  const auto size = double(other.time_samples);
  const double ratio = size / double(std::max<uint64_t>(own.time_samples, 1));
  if (contention != nullptr && contention->needs_watchpoints && !other.was_watched) return false;
  if (ratio >= threshold::kAsLargeShare) return true;
  // Without watchpoints, samples show contention only where they meet.
  const bool by_signs = contention != nullptr && !other.was_watched;
  return (by_signs ? double(contention->signs) * ratio : finding.share.percent / 100 * size) >=
         threshold::kSamplesToShow;
}

}  // namespace amdmem::analysis
