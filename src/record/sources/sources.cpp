#include "record/sources/source.h"

namespace amdmem::record {

std::vector<std::unique_ptr<Source>> make_sources(const pmu::SamplingRequest& request,
                                                  const pmu::Capabilities& capabilities) {
  std::vector<std::unique_ptr<Source>> sources;
  if (request.only_ticks) {
    sources.push_back(make_tick_source(request, capabilities));
    return sources;
  }
#if AMDMEM_HAS_X86
  sources.push_back(make_ibs_source(request, capabilities));
  sources.push_back(make_software_source(request, capabilities));
#endif
  return sources;
}

}  // namespace amdmem::record
