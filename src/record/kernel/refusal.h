#pragma once

#include "amdmem/base/error.h"
#include "record/tasks/scope.h"

namespace amdmem::record {

// perf_event_open said no.
class Refusal : public Error {
 public:
  Refusal(int code, const Error& explanation) : Error(explanation), code_(code) {}
  [[nodiscard]] int code() const { return code_; }
  [[nodiscard]] bool is_for_permission() const { return code_ == EACCES || code_ == EPERM; }

 private:
  int code_;
};

// Works out the likeliest cause of that errno, and its remedy.
Refusal explain_refusal(int code, const std::string& event, const perf_event_attr& attr,
                        const Scope& scope, const pmu::Capabilities& capabilities);

// Why there is no ibs_op PMU.
Error explain_missing_ibs(const pmu::CpuModel& cpu);

// How to get what that level allows.
std::string paranoid_remedy(int level, const pmu::Capabilities& capabilities);
// How to see the kernel's addresses.
std::string kernel_addresses_remedy(const pmu::Capabilities& capabilities);
inline constexpr const char* kContainerRemedy =
    "in a container, allow perf_event_open: docker run --cap-add PERFMON";

}  // namespace amdmem::record
