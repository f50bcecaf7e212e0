#include "amdmem/analysis/source_excerpt.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "amdmem/analysis/finding_report.h"
#include "amdmem/base/file.h"
#include "amdmem/base/text.h"

namespace amdmem::analysis {

std::vector<ExcerptLine> source_excerpt(const symbols::SourceLine& source, uint32_t context) {
  constexpr size_t kLargestSource = 16 << 20;
  static const auto kEndings = split(
      ".c .cc .cpp .cxx .C .h .hh .hpp .hxx .inc .inl .ipp .tcc .rs .go .zig .d .f90 .S", ' ');
  if (std::none_of(kEndings.begin(), kEndings.end(),
                   [&](std::string_view ending) { return source.file.ends_with(ending); })) {
    return {};
  }
  const std::string text = read_file(source.file, kLargestSource).value_or("");
  std::vector<ExcerptLine> lines;
  uint64_t number = 0;
  for (const auto line : absl::StrSplit(text, '\n')) {
    if (++number > uint64_t{source.line} + context) break;
    if (number + context >= source.line) {
      lines.push_back({static_cast<uint32_t>(number), std::string(line)});
    }
  }
  return text.empty() || number < source.line ? std::vector<ExcerptLine>{} : lines;
}

Excerpts excerpts_of(const FindingReport& report) {
  constexpr size_t kMaxExcerpts = 2000;
  Excerpts excerpts;
  const auto add = [&](const symbols::SourceLine& source) {
    if (excerpts.size() == kMaxExcerpts) return;
    const auto [entry, is_new] = excerpts.try_emplace({source.file, source.line});
    if (is_new) entry->second = source_excerpt(source, 1);
  };
  for (const Finding& finding : report.findings) {
    add(finding.code.source);
    const Contention* contention = finding.contention();
    if (contention == nullptr) continue;
    for (const LineOffset& offset : report.lines[contention->lines.front()].offsets) {
      if (offset.contended && !offset.code.empty()) add(offset.code[0].instruction->source);
    }
  }
  return excerpts;
}

}  // namespace amdmem::analysis
