#pragma once

#include <cstdint>

#include "amdmem/perfdata/source_defect.h"

namespace amdmem::analysis {

// Why control runs gave no figure. Recordings keep these by number.
enum class NoFigure {
  kFailed,
  kInterrupted,
  kStalled,
  kTooShort,
  kLeftItsCpu,
  kUsedOneCpu,
  kFewerThreads,
  kRunsByTheClock,
  kWorkVaries,
  kOutOfTime,
  kPartOfRun,
  kOneCore,
  kTooUncertain,
};

// Something that a recording cannot show, or that its report leaves out.
struct Note {
  enum class Kind {
    kSoftwareSource,
    kCpuReportsNoHitm,
    kFewSamples,   // `count` of them
    kHiddenTicks,  // `count` of `total`
    kOneCpu,
    kNoStores,
    kReadOnlyLines,  // `count` of them
    kNamelessMemory,
    kMatricesOfFirstInput,
    kUnreadableCode,  // `count` ticks of `total`
    kNeverAtOnce,
    kNotWatched,
    kBreakpointsRefused,  // with `error_number`
    kClearedLines,        // `count` of them
    kNotMeasured,         // for `no_figure`
    kUnlisted,            // `count` percent
    kNoLoadsOrStores,
    kSourceDefect,  // with `defect`
    kLoadsNotFollowed,
  };

  Kind kind = Kind::kSoftwareSource;
  uint64_t count = 0, total = 0;
  int error_number = 0;
  NoFigure no_figure{};
  perfdata::SourceDefect defect{};

  [[nodiscard]] bool hides_only_contention() const {
    return kind == Kind::kNeverAtOnce || kind == Kind::kNoStores;
  }
  bool operator==(const Note&) const = default;
};

}  // namespace amdmem::analysis
