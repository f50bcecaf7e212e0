#include "render/wording/loops/loop_text.h"

namespace amdmem::render {
namespace {

std::string loads_text(uint64_t loads, uint64_t of) {
  return fmt::format("So it was in {} of these instructions' {} sampled loads.", loads, of);
}

}  // namespace

AdviceCard card_of(const analysis::RemoteMemory& remote, const LoopWords& words) {
  return {words.title("Remote memory in"),
          fmt::format("Threads load {} from another node's memory.", words.data()),
          loads_text(remote.loads, remote.of),
          "Let the thread that uses each part touch it first, and bind threads to nodes. If every "
          "node uses all of it, interleave it, as `numactl --interleave=all` does."};
}

AdviceCard card_of(const analysis::PageWalks& walks, const LoopWords& words) {
  return {words.title("Page walks in"),
          fmt::format("Accesses to {} miss the TLB, and wait for a page walk.", words.data()),
          walks.of > 0 ? loads_text(walks.loads, walks.of)
                       : fmt::format("They are scattered over about {} small pages, and the cache "
                                     "model's TLB holds {}.",
                                     walks.pages, walks.tlb_entries),
          "Put it on huge pages: align it to 2 MB, and call `madvise` with `MADV_HUGEPAGE`."};
}

}  // namespace amdmem::render
