#include <bit>

#include "render/wording/loops/loop_text.h"

namespace amdmem::render {

AdviceCard card_of(const analysis::SplitAccess& split, const LoopWords& words) {
  constexpr uint64_t kWidestScalar = 8;
  const analysis::FindingData& data = words.finding.data;
  const bool is_vector = split.width > kWidestScalar && !split.is_locked;
  AdviceCard card{words.title("Split access to")};
  card.summary = fmt::format(
      "{} accesses to {} straddle two cache lines.",
      split.is_locked ? "Locked"
      : is_vector     ? "Vector"
                      : "Hot",
      data.fields.empty() ? words.data() : fmt::format("{} in `{}`", words.fields(), data.type));
  card.evidence = fmt::format(
      "They are {} bytes wide, and cross a {}-byte boundary.{}", split.width, words.line_size,
      split.is_locked ? " Each one locks the memory bus, which stalls every core." : "");
  card.advice = fmt::format(
      "Align {} to {} bytes: {}.",
      is_vector             ? "the loop's buffers"
      : data.fields.empty() ? "the data"
                            : words.fields(),
      std::bit_ceil(split.width),
      is_vector
          ? "ask for that when they are allocated or declared, since the default is 16 at most"
      : data.type.empty() ? "round its offset, and its buffer's address, up to that"
                          : "unpack the struct, or move the member to an offset that is a multiple "
                            "of that, and pad the struct's size to one too");
  return card;
}

}  // namespace amdmem::render
