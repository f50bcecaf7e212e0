#pragma once

#include <memory>

#include "amdmem/base/diagnostics.h"
#include "amdmem/perfdata/sample.h"
#include "amdmem/perfdata/source_defect.h"
#include "amdmem/perfdata/source_kind.h"
#include "amdmem/pmu/sampling.h"

namespace amdmem::record {

class CodeReader;

enum class Outcome {
  kKept,
  kKeptAsNearby,  // goes to the event after the source's own
  kFiltered,
};

// The kernel, as a source sees it while it looks for the best event that it can have.
class Prober {
 public:
  virtual ~Prober() = default;
  // Makes that the memory event. Throws Refusal.
  virtual void open(const pmu::EventPlan& plan) = 0;
  // Whether the event would open for one task of amdmem's own.
  [[nodiscard]] virtual bool opens_for_a_task(const pmu::EventPlan& plan) const = 0;
  // From now on, events watch whole CPUs, and amdmem picks the tasks.
  virtual void watch_whole_cpus() = 0;
};

// One way to sample loads and stores. A new one is a file here, and a line in sources.cpp.
class Source {
 public:
  struct Traits {
    perfdata::SourceKind kind;
    std::string_view title;   // "no IBS, so using the software source"
    std::string_view misses;  // what the source before it would have seen
    bool needs_code = false;  // it gives no sample of code that cannot be read
  };

  virtual ~Source() = default;
  [[nodiscard]] virtual Traits traits() const = 0;

  // Plans events, best first, until one opens. Throws Refusal if none does.
  virtual void probe(Prober& kernel, Diagnostics& diagnostics) = 0;
  // Turns a sample as the kernel gave it into the one to store. Views that it sets in `sample`
  // last until the next call.
  virtual Outcome convert(perfdata::Sample& sample, CodeReader& code) = 0;

  // The rest describe what probe() settled on.
  // Who filters what, in words.
  [[nodiscard]] virtual std::string filtering() const { return "filtered by amdmem"; }
  [[nodiscard]] virtual std::optional<pmu::Rung> rung() const { return std::nullopt; }
  // The least share of its interrupts that the kernel passes on in a usual program; may be 0.
  [[nodiscard]] virtual double share_delivered() const { return 1; }
  // Whether all that convert() has seen was useless.
  [[nodiscard]] virtual perfdata::SourceDefect defect(bool /*was_silent*/) const { return {}; }
  [[nodiscard]] virtual std::vector<std::string> blind_spots() const = 0;
};

// Best first; none on a CPU that amdmem cannot decode.
std::vector<std::unique_ptr<Source>> make_sources(const pmu::SamplingRequest& request,
                                                  const pmu::Capabilities& capabilities);

std::unique_ptr<Source> make_ibs_source(const pmu::SamplingRequest& request,
                                        const pmu::Capabilities& capabilities);
std::unique_ptr<Source> make_software_source(const pmu::SamplingRequest& request,
                                             const pmu::Capabilities& capabilities);
std::unique_ptr<Source> make_tick_source(const pmu::SamplingRequest& request,
                                         const pmu::Capabilities& capabilities);

}  // namespace amdmem::record
