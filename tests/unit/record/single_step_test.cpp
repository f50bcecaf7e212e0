// Steps through real code, this file's at -O0 and the C library's optimised, and checks every
// address inferred for a nearby instruction against the registers when that instruction ran.
#include <dlfcn.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "amdmem/symbols/elf_file.h"
#include "amdmem/x86/access_plan.h"
#include "support/catch.h"

using namespace amdmem;

namespace {

void varied_work() {
  std::map<int, std::string> names;
  std::vector<double> values;
  for (int round = 0; round < 1000; ++round) {
    std::array<char, 64> text{};
    std::snprintf(text.data(), text.size(), "%d %g", round * 7919, round / 7.0);
    names[round * 31 % 17] += text.data();
    values.push_back(std::strtod(text.data(), nullptr) * (round % 3 - 1));
    std::sort(values.begin(), values.end());
  }
}

class Plans {
 public:
  const x86::AccessPlan& at(uint64_t ip) {
    const auto [plan, is_new] = plans_.try_emplace(ip);
    Dl_info object{};
    if (!is_new || ::dladdr(reinterpret_cast<void*>(ip), &object) == 0) return plan->second;
    auto& elf = files_[object.dli_fbase];
    if (!elf) elf = symbols::ElfFile::open(object.dli_fname);
    const uint64_t address = ip - reinterpret_cast<uint64_t>(object.dli_fbase) +
                             (elf ? elf->address_of(0).value_or(0) : 0);
    if (const auto function = elf ? elf->function_at(address) : std::nullopt) {
      plan->second = x86::FunctionCode(elf->bytes_of(*function)).plan_at(address - function->start);
    }
    return plan->second;
  }

 private:
  std::map<void*, std::unique_ptr<symbols::ElfFile>> files_;
  std::map<uint64_t, x86::AccessPlan> plans_;
};

struct Step {
  uint64_t ip;
  std::vector<x86::Access> accesses;
};

std::vector<Step> trace(size_t count) {
  const pid_t child = ::fork();
  if (child == 0) {
    if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 && ::raise(SIGSTOP) == 0) varied_work();
    ::_exit(0);
  }
  Plans plans;
  std::vector<Step> steps;
  for (int status = 0; ::waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
    user_regs_struct r{};
    ::ptrace(PTRACE_GETREGS, child, nullptr, &r);
    std::array<std::byte, 192> stack{};
    const iovec here{stack.data(), stack.size()},
        there{reinterpret_cast<void*>(r.rsp), stack.size()};
    const ssize_t copied = std::max<ssize_t>(::process_vm_readv(child, &here, 1, &there, 1, 0), 0);
    steps.push_back({r.rip});
    plans.at(r.rip).resolve({{r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9,
                              r.r10, r.r11, r.r12, r.r13, r.r14, r.r15},
                             r.rip,
                             Bytes(stack).first(copied)},
                            steps.back().accesses);
    steps.size() < count ? ::ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr)
                         : ::kill(child, SIGKILL);
  }
  return steps;
}

}  // namespace

TEST_CASE("inferred addresses are those that the instructions really used") {
  constexpr size_t kReach = 12;
  const std::vector<Step> steps = trace(60000);
  if (steps.empty()) {
    WARN("skipped: ptrace is not allowed here");
    return;
  }
  size_t right = 0, wrong = 0, elsewhere = 0;
  for (size_t at = kReach; at + kReach < steps.size(); ++at) {
    for (const x86::Access& claim : steps[at].accesses) {
      if (!claim.known || claim.ip_delta == 0) continue;
      const int direction = claim.has_run ? -1 : 1;
      size_t ran = at, distance = 0;
      for (; distance < kReach && steps[ran].ip != steps[at].ip + claim.ip_delta; ++distance) {
        ran += direction;
      }
      elsewhere += distance == kReach;
      for (const x86::Access& truth : steps[ran].accesses) {
        if (distance == kReach || truth.ip_delta != 0 || truth.store != claim.store) continue;
        ++(truth.address == claim.address ? right : wrong);
      }
    }
  }
  CAPTURE(right, wrong, elsewhere);
  CHECK(wrong == 0);
  CHECK(right > 20000);
  // A jump table can enter a block in the middle, and a long `rep` outlasts the reach.
  CHECK(elsewhere < right / 200);
}
