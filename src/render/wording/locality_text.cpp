#include <fmt/format.h>

#include <bit>

#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {
namespace {

using analysis::Finding;
using symbols::Language;

std::string amount_text(uint64_t bytes) {
  const double megabytes = double(bytes) / (1 << 20);
  return megabytes >= 1024 ? fmt::format("{:.1f} GB", megabytes / 1024)
                           : fmt::format("{:.0f} MB", megabytes);
}

class LocalityWording {
 public:
  LocalityWording(const Finding& finding, uint32_t line_size, AdviceCard& card)
      : finding_(finding), line_size_(line_size), card_(card) {}

  void operator()(const analysis::Contention&) {}

  void operator()(const analysis::SparseStruct& sparse) {
    name("Sparse use of");
    card_.summary =
        finding_.data.fields.empty()
            ? fmt::format(
                  "A loop uses {} of every {} bytes of {}, and fetches whole lines for them.",
                  sparse.used, sparse.element_size, data())
            : fmt::format("A loop uses only {} of each `{}`: {} of its {} bytes.", fields(),
                          finding_.data.type, sparse.used, sparse.element_size);
    card_.evidence = fmt::format("It walks about {}, and fetches {} lines for each 1000 elements.",
                                 amount_text(sparse.span), sparse.lines_now);
    card_.advice =
        fmt::format("Split {} off into {}, which takes {} lines for each 1000.",
                    finding_.data.fields.empty() ? "those bytes" : fields(),
                    finding_.data.fields.size() > 1 ? "an array of a small struct, or an array each"
                                                    : "a separate array",
                    sparse.lines_if_split);
    // Misalignment alone costs a few more lines, which no order saves.
    if (finding_.data.fields.size() > 1 && sparse.lines_if_reordered * 3 <= sparse.lines_now * 2) {
      card_.advice +=
          fmt::format(" Or declare them side by side, which takes {}.", sparse.lines_if_reordered);
    }
  }

  void operator()(const analysis::Strided& strided) {
    name("Strided walk over");
    card_.summary = fmt::format(
        "A loop steps {} bytes at a time through {}, so each access needs another line.",
        strided.stride, data());
    card_.evidence =
        fmt::format("It covers about {}, and comes back later for the rest of each line.",
                    amount_text(strided.span));
    constexpr uint64_t kFewSetsStride = 512;
    if (std::has_single_bit(strided.stride) && strided.stride >= kFewSetsStride) {
      card_.evidence +=
          " The stride is a power of two, so those lines compete for a few of the cache's sets.";
    }
    card_.advice = fmt::format(
        "Swap the loops, so that the inner one runs over the {} index. If another array then "
        "strides, as in a transpose, work in blocks of about 16 by 16.",
        finding_.code.language == Language::kFortran ? "first" : "last");
  }

  void operator()(const analysis::PointerChasing& chain) {
    name("Pointer chasing in");
    card_.summary = fmt::format(
        "A loop follows {}, and must wait for each load to learn the next address.",
        finding_.data.fields.empty()
            ? "a chain of pointers or indices"
            : fmt::format("{} from one `{}` to the next", fields(), finding_.data.type));
    card_.evidence =
        fmt::format("The addresses are scattered over about {}.", amount_text(chain.span));
    card_.advice =
        "Store the nodes contiguously, in the order that they are visited. Or walk several chains "
        "at once, and prefetch the next node of each.";
  }

  void operator()(const analysis::SplitAccess& split) {
    name("Split access to");
    card_.summary = fmt::format(
        "{} accesses to {} straddle two cache lines.", split.is_locked ? "Locked" : "Hot",
        finding_.data.fields.empty() ? data()
                                     : fmt::format("{} in `{}`", fields(), finding_.data.type));
    card_.evidence = fmt::format(
        "They are {} bytes wide, and cross a {}-byte boundary.{}", split.width, line_size_,
        split.is_locked ? " Each one locks the memory bus, which stalls every core." : "");
    card_.advice = fmt::format(
        "Align {} to {} bytes: {}.", finding_.data.fields.empty() ? "the data" : fields(),
        std::bit_ceil(split.width),
        finding_.data.type.empty() ? "round its offset, and its buffer's address, up to that"
                                   : "unpack the struct, or move the member to an offset that is a "
                                     "multiple of that, and pad the struct's size to one too");
  }

  void operator()(const analysis::RemoteMemory& remote) {
    name("Remote memory in");
    card_.summary = fmt::format("Threads load {} from another node's memory.", data());
    card_.evidence = fmt::format("So it was in {} of these instructions' {} sampled loads.",
                                 remote.loads, remote.of);
    card_.advice =
        "Let the thread that uses each part touch it first, and bind threads to nodes. If every "
        "node uses all of it, interleave it, as `numactl --interleave=all` does.";
  }

  void operator()(const analysis::PageWalks& walks) {
    name("Page walks in");
    card_.summary = fmt::format("Loads from {} miss the TLB, and wait for a page walk.", data());
    card_.evidence = fmt::format("So it was in {} of these instructions' {} sampled loads.",
                                 walks.loads, walks.of);
    card_.advice =
        "Put it on huge pages: align it to 2 MB, and call `madvise` with `MADV_HUGEPAGE`.";
  }

 private:
  void name(std::string_view title) {
    const std::string& subject =
        finding_.data.object.empty() ? finding_.data.type : finding_.data.object;
    card_.title = fmt::format("{} {}", title, subject.empty() ? "unnamed memory" : subject);
    if (!finding_.data.object.empty() && !finding_.data.type.empty())
      card_.title += " (" + finding_.data.type + ")";
  }

  [[nodiscard]] std::string data() const {
    return !finding_.data.object.empty() ? "`" + finding_.data.object + "`"
           : !finding_.data.type.empty() ? "`" + finding_.data.type + "` objects"
                                         : "its data";
  }

  [[nodiscard]] std::string fields() const {
    std::vector<std::string> quoted;
    for (const std::string& field : finding_.data.fields) quoted.push_back("`" + field + "`");
    return join_as_prose(quoted);
  }

  const Finding& finding_;
  uint32_t line_size_;
  AdviceCard& card_;
};

}  // namespace

AdviceCard locality_card(const Finding& finding, uint32_t line_size) {
  AdviceCard card;
  std::visit(LocalityWording(finding, line_size, card), finding.problem);
  return card;
}

}  // namespace amdmem::render
