#pragma once

#include <fmt/format.h>

#include "amdmem/render/advice.h"

namespace amdmem::render {

std::string size_text(uint64_t bytes);                    // "512 MB"
std::string_view level_name(analysis::CacheLevel level);  // "L2"

// The phrases that the kinds of finding share.
struct LoopWords {
  const analysis::Finding& finding;
  uint32_t line_size;

  // "Sparse use of bodies (body)"
  [[nodiscard]] std::string title(std::string_view start) const;
  [[nodiscard]] std::string data() const;    // "`bodies`", "`body` objects" or "its data"
  [[nodiscard]] std::string fields() const;  // "`mass` and `charge`"
  // A sentence on where the lines come from, now and after the change.
  [[nodiscard]] static std::string levels(const analysis::LevelChange& levels);
};

AdviceCard card_of(const analysis::SparseStruct& sparse, const LoopWords& words);
AdviceCard card_of(const analysis::PaddedStruct& padded, const LoopWords& words);
AdviceCard card_of(const analysis::Strided& strided, const LoopWords& words);
AdviceCard card_of(const analysis::SetConflict& conflict, const LoopWords& words);
AdviceCard card_of(const analysis::RandomAccess& random, const LoopWords& words);
AdviceCard card_of(const analysis::ScatteredObjects& objects, const LoopWords& words);
AdviceCard card_of(const analysis::PointerChasing& chain, const LoopWords& words);
AdviceCard card_of(const analysis::SplitAccess& split, const LoopWords& words);
AdviceCard card_of(const analysis::RemoteMemory& remote, const LoopWords& words);
AdviceCard card_of(const analysis::PageWalks& walks, const LoopWords& words);

}  // namespace amdmem::render
