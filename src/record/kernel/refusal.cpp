#include "record/kernel/refusal.h"

#include <fmt/format.h>

namespace amdmem::record {
namespace {

Error explain_permission(const std::string& what, int code, const perf_event_attr& attr,
                         const Scope& scope, const pmu::Capabilities& capabilities) {
  const bool sees_kernel = !attr.exclude_kernel ||
                           (attr.sample_type & PERF_SAMPLE_PHYS_ADDR) != 0 ||
                           (attr.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL) != 0;
  const int level = capabilities.paranoid.value_or(0);
  // Such a kernel may have IBS only for whole CPUs, and checks permission before it would say so.
  const bool may_need_whole_cpus = capabilities.ibs && attr.type == capabilities.ibs->type &&
                                   !capabilities.ibs->has("swfilt") && scope.is_per_task();
  const int needed = !scope.is_per_task() ? 0 : sees_kernel ? 1 : 2;
  // The level gives EACCES; a system call filter gives EPERM.
  if (code == EPERM) {
    return {what + ": a seccomp filter or a security policy forbids it", kContainerRemedy};
  }
  if (!capabilities.privileged && scope.hidden_process()) {
    return {what + ": the target is another user's, or may not be traced",
            "run as root, or with CAP_SYS_PTRACE and CAP_SYS_ADMIN"};
  }
  // Above 2, which only Debian's and Ubuntu's kernels know, CAP_PERFMON is not enough.
  if (level > needed && !(level > 2 ? capabilities.is_admin : capabilities.privileged)) {
    return {fmt::format("{}: perf_event_paranoid is {}, and this needs {} or lower", what, level,
                        needed),
            paranoid_remedy(needed, capabilities) +
                (may_need_whole_cpus ? " (0 before Linux 6.2)" : "")};
  }
  return {what + ": permission denied",
          "run outside any user namespace, and check the security policy (SELinux, lockdown)"};
}

Error explain(const std::string& what, int code, const perf_event_attr& attr, const Scope& scope,
              const pmu::Capabilities& capabilities) {
  // Every kernel with perf events has the software ones. gVisor has the call, but says ENODEV.
  const bool is_absent = code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP;
  if (is_absent && attr.type == PERF_TYPE_SOFTWARE) {
    return {what + ": this kernel offers no perf events, as in a gVisor sandbox",
            "record outside the sandbox, such as with docker run --runtime=runc"};
  }
  if (is_absent && capabilities.ibs && attr.type == capabilities.ibs->type)
    return {what + ": the kernel lists IBS but will not open it", "use --source=software"};
  if (is_absent)
    return {what + ": this machine does not support it", "see what it offers: amdmem doctor"};
  switch (code) {
    case EACCES:
    case EPERM:
      return explain_permission(what, code, attr, scope, capabilities);
    case ENOSYS:
      return {what + ": this kernel or sandbox has no perf events",
              fmt::format("use a kernel with CONFIG_PERF_EVENTS; {}", kContainerRemedy)};
    case ESRCH:
      return {what + ": the target has ended", "attach while it runs"};
    case EBUSY:
      return {what + ": another profiler holds the hardware", "stop it, or use --source=software"};
    case EINVAL:
      return {what + ": the kernel refuses its settings (Invalid argument)",
              "leave out options one by one; amdmem doctor says what this kernel offers"};
    default:
      return system_error(what, code);
  }
}

}  // namespace

std::string paranoid_remedy(int level, const pmu::Capabilities& capabilities) {
  const std::string setting = fmt::format("sudo sysctl kernel.perf_event_paranoid={}", level);
  if (!capabilities.is_root) return "run as root, or: " + setting;
  return fmt::format("give the container --cap-add {}, or on its host: {}",
                     capabilities.paranoid > 2 ? "SYS_ADMIN" : "PERFMON", setting);
}

std::string kernel_addresses_remedy(const pmu::Capabilities& capabilities) {
  return fmt::format("sudo sysctl kernel.kptr_restrict=0{}",
                     capabilities.paranoid > 1 ? " kernel.perf_event_paranoid=1" : "");
}

Refusal explain_refusal(int code, const std::string& event, const perf_event_attr& attr,
                        const Scope& scope, const pmu::Capabilities& capabilities) {
  return {code, explain("cannot open " + event, code, attr, scope, capabilities)};
}

Error explain_missing_ibs(const pmu::CpuModel& cpu) {
  if (!cpu.is_amd()) return {"IBS needs an AMD CPU", "record on an AMD machine"};
  if (cpu.has_ibs_flag) {
    return {"the kernel has no ibs_op PMU, though the CPU has IBS",
            "look for the cause in: dmesg | grep -i ibs"};
  }
  if (cpu.is_virtual) {
    return {"this virtual machine does not expose IBS", "record on the host or on bare metal"};
  }
  return {"the firmware has turned IBS off", "enable IBS in the BIOS, under AMD CBS"};
}

}  // namespace amdmem::record
