#include "render/wording/loops/loop_text.h"

namespace amdmem::render {

AdviceCard card_of(const analysis::SparseStruct& sparse, const LoopWords& words) {
  const analysis::FindingData& data = words.finding.data;
  AdviceCard card{words.title("Sparse use of")};
  card.summary =
      data.fields.empty()
          ? fmt::format("A loop uses {} of every {} bytes of {}, and fetches whole lines for them.",
                        sparse.used, sparse.element_size, words.data())
          : fmt::format("A loop uses only {} of each `{}`: {} of its {} bytes.", words.fields(),
                        data.type, sparse.used, sparse.element_size);
  card.evidence =
      fmt::format("It walks about {}, and fetches {} lines for each 1000 elements.{}",
                  size_text(sparse.span), sparse.lines_now, LoopWords::levels(sparse.levels));
  card.advice = fmt::format(
      "Split {} off into {}, which takes {} lines for each 1000.",
      data.fields.empty() ? "those bytes" : words.fields(),
      data.fields.size() > 1 ? "an array of a small struct, or an array each" : "a separate array",
      sparse.lines_if_split);
  // Misalignment alone costs a few more lines, which no order saves.
  if (data.fields.size() > 1 && sparse.lines_if_reordered * 3 <= sparse.lines_now * 2) {
    card.advice +=
        fmt::format(" Or declare them side by side, which takes {}.", sparse.lines_if_reordered);
  }
  return card;
}

AdviceCard card_of(const analysis::PaddedStruct& padded, const LoopWords& words) {
  return {
      words.title("Padding in"),
      fmt::format("A loop streams through `{}` objects, and {} of each one's {} bytes are holes.",
                  words.finding.data.type, padded.holes, padded.size),
      fmt::format("It covers about {}.{}", size_text(padded.span),
                  LoopWords::levels(padded.levels)),
      fmt::format("Declare the members in the order {}, which takes {} bytes. Check first that "
                  "no initializer, file or other program relies on this one.",
                  words.fields(), padded.better_size)};
}

}  // namespace amdmem::render
