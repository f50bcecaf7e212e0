#include "symbols/elf/shrunk_files.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <atomic>
#include <csignal>

namespace amdmem::symbols {
namespace {

std::atomic<uint64_t> pages_lost;

void replace_lost_page(int signal, siginfo_t* fault, void* /*context*/) {
  const uintptr_t size = getauxval(AT_PAGESZ);
  char* page =
      static_cast<char*>(fault->si_addr) - reinterpret_cast<uintptr_t>(fault->si_addr) % size;
  if (fault->si_code == BUS_ADRERR &&
      mmap(page, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED) {
    ++pages_lost;
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void survive_shrunk_files() {
  [[maybe_unused]] static const int installed = [] {
    struct sigaction action {};
    action.sa_sigaction = replace_lost_page;
    action.sa_flags = SA_SIGINFO;
    return sigaction(SIGBUS, &action, nullptr);
  }();
}

uint64_t lost_pages() { return pages_lost; }

}  // namespace amdmem::symbols
