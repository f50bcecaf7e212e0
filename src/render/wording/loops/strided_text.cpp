#include "render/wording/loops/loop_text.h"

namespace amdmem::render {

AdviceCard card_of(const analysis::Strided& strided, const LoopWords& words) {
  return {
      words.title("Strided walk over"),
      fmt::format("A loop steps {} bytes at a time through {}, so each access needs another line.",
                  strided.stride, words.data()),
      fmt::format(
          "It covers about {}, and comes back for the rest of a line some {} steps later.{}{}{}",
          size_text(strided.span), strided.steps,
          strided.may_be_blocked ? " That assumes that the loop is not blocked already, which this "
                                   "recording cannot show; if it is, there is nothing to gain."
                                 : "",
          strided.uses_few_sets ? " The stride is a multiple of a large power of two, so those "
                                  "lines compete for a few of the cache's sets."
                                : "",
          LoopWords::levels(strided.levels)),
      fmt::format("Swap the loops, so that the inner one runs over the {} index. If another array "
                  "then strides, as in a transpose, work in blocks of {} by {}, which stay in the "
                  "L1 cache.",
                  words.finding.code.language == symbols::Language::kFortran ? "first" : "last",
                  strided.block, strided.block)};
}

AdviceCard card_of(const analysis::SetConflict& conflict, const LoopWords& words) {
  return {
      words.title("Set conflict in"),
      fmt::format("A loop steps {} bytes at a time through {}, which puts its lines in a few of "
                  "the cache's sets.",
                  conflict.stride, words.data()),
      fmt::format("It comes back to about {} lines, and those sets of the L1 cache hold {}.{}",
                  conflict.steps, conflict.lines_held, LoopWords::levels(conflict.levels)),
      fmt::format("Pad each row or element by {} bytes, so that they lie {} bytes apart. If they "
                  "are the rows of a matrix, swapping the loops works too.",
                  conflict.padding, conflict.stride + conflict.padding)};
}

}  // namespace amdmem::render
