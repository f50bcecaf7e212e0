#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <string>

#include "double.h"

namespace kernel_double {
namespace {

int refusal_to_user(const perf_event_attr& attr, bool whole_cpus) {
  if (setting("DOUBLE_PARANOID").empty()) return 0;
  // Debian's level stops all but CAP_SYS_ADMIN.
  if (number("DOUBLE_PERFMON") != 0) return number("DOUBLE_PARANOID") >= 3 ? EACCES : 0;
  const bool sees_kernel =
      !attr.exclude_kernel ||
      ((attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 && !attr.exclude_callchain_kernel) ||
      (attr.sample_type & PERF_SAMPLE_PHYS_ADDR) != 0 ||
      (attr.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL) != 0;
  return number("DOUBLE_PARANOID") >= (whole_cpus ? 1 : sees_kernel ? 2 : 3) ? EACCES : 0;
}

// As those kernels may. Only a user's own --raw, or perf's -R, excuses it.
void crash_on_unasked_raw(const perf_event_attr& attr) {
  if ((attr.sample_type & PERF_SAMPLE_RAW) == 0) return;
  std::ifstream words("/proc/self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    if (word == "--raw" || word == "-R") return;
  }
  std::fputs("kernel double: PERF_SAMPLE_RAW on a kernel whose NMI handler may die of it\n",
             stderr);
  std::abort();
}

int ibs_refusal(const perf_event_attr& attr, bool per_task) {
  const int kernel = number("DOUBLE_KERNEL");
  const bool swfilt = kernel >= 614 && (attr.config2 & kSwfilt) != 0;
  const uint64_t latency = has_ldlat() ? attr.config1 & kLatencyMask : 0;
  const uint64_t known_bits = kCountOps | (number("DOUBLE_ZEN") >= 4 ? kL3MissOnly : 0);
  if ((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0) return EOPNOTSUPP;
  const bool invalid = (kernel <= 601 && per_task) || (attr.config & ~known_bits) != 0 ||
                       attr.exclude_host || attr.exclude_guest || attr.exclude_idle ||
                       (!swfilt && (attr.exclude_user || attr.exclude_kernel || attr.exclude_hv)) ||
                       attr.sample_period == 0 ||
                       (kernel >= 615 && !attr.freq && attr.sample_period < 144) ||
                       (latency != 0 && (latency < 128 || latency > 2048)) ||
                       (kernel == 616 && !swfilt && (attr.config1 & (kLdop | kStop)) != 0);
  if (!invalid && kernel >= 614 && kernel < 701) crash_on_unasked_raw(attr);
  return invalid ? EINVAL : 0;
}

int branch_refusal(const perf_event_attr& attr, std::string_view core) {
  const uint64_t filter = attr.branch_sample_type & ~uint64_t{PERF_SAMPLE_BRANCH_PLM_ALL};
  if (filter == 0) return EINVAL;
  if (core == "brs") {
    const bool fits = filter == PERF_SAMPLE_BRANCH_ANY && attr.type == PERF_TYPE_RAW &&
                      attr.config == 0xc4 && !attr.freq && attr.sample_period > 16;
    return fits ? 0 : EINVAL;
  }
  constexpr uint64_t kBhrb = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
                             PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND;
  constexpr uint64_t kLbr = kBhrb | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_JUMP |
                            PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_TYPE_SAVE;
  if (core == "power10" && std::has_single_bit(filter) && (filter & kBhrb) != 0) return 0;
  return core == "lbr" && (filter & ~kLbr) == 0 ? 0 : EOPNOTSUPP;
}

}  // namespace

int refusal(const perf_event_attr& attr, int pid, unsigned long flags) {
  if (const int code = number("DOUBLE_REFUSE")) return code;
  if (const int code = refusal_to_user(attr, pid == -1 || (flags & PERF_FLAG_PID_CGROUP) != 0)) {
    return code;
  }
  if (attr.type == PERF_TYPE_SOFTWARE) return 0;
  if (attr.type == PERF_TYPE_BREAKPOINT)
    return has_real_ops() ? std::max(number("DOUBLE_BREAKPOINTS"), 0) : ENOENT;
  if (attr.type == kIbsType) return ibs_refusal(attr, pid != -1);
  const std::string_view core = setting("DOUBLE_CORE");
  if (core.empty() || (attr.type != PERF_TYPE_HARDWARE && attr.type != PERF_TYPE_RAW))
    return ENOENT;
  return (attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 ? branch_refusal(attr, core) : 0;
}

}  // namespace kernel_double
