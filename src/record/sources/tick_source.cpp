#include "record/sources/source.h"

namespace amdmem::record {
namespace {

// Where user time goes, memory access or not: for comparing two runs.
class TickSource : public Source {
 public:
  TickSource(pmu::SamplingRequest request, pmu::Capabilities capabilities)
      : request_(std::move(request)), capabilities_(std::move(capabilities)) {}

  [[nodiscard]] Traits traits() const override {
    return {perfdata::SourceKind::kOther, "the timer"};
  }
  void probe(Prober& kernel, Diagnostics& /*diagnostics*/) override {
    kernel.open(pmu::plan_ticks(request_, capabilities_));
  }
  Outcome convert(perfdata::Sample& /*sample*/, CodeReader& /*code*/) override {
    return Outcome::kKept;
  }
  [[nodiscard]] std::vector<std::string> blind_spots() const override {
    return {"loads, stores and kernel code"};
  }

 private:
  pmu::SamplingRequest request_;
  pmu::Capabilities capabilities_;
};

}  // namespace

std::unique_ptr<Source> make_tick_source(const pmu::SamplingRequest& request,
                                         const pmu::Capabilities& capabilities) {
  return std::make_unique<TickSource>(request, capabilities);
}

}  // namespace amdmem::record
