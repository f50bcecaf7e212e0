#include "amdmem/render/annotation_text.h"

#include <nlohmann/json.hpp>

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"
#include "amdmem/render/json.h"

namespace amdmem::render {
namespace {

using analysis::AnnotatedFunction;
using analysis::AnnotatedInstruction;

constexpr size_t kMaxCodeWidth = 44;

std::optional<uint64_t> mean_latency(const AnnotatedInstruction& instruction) {
  if (instruction.timed_samples == 0) return std::nullopt;
  return (instruction.latency + instruction.timed_samples / 2) / instruction.timed_samples;
}

}  // namespace

std::vector<ListingLine> listing(const AnnotatedFunction& function, uint64_t total) {
  constexpr auto kRow = "{:>7} {:>8} {:>8} {:>9}  {:<{}}{}";
  size_t code_width = 0;
  for (const AnnotatedInstruction& instruction : function.instructions)
    if (!instruction.field.empty()) code_width = std::max(code_width, instruction.text.size());
  code_width = std::clamp<size_t>(code_width, 12, kMaxCodeWidth);
  std::vector<ListingLine> lines{
      {fmt::format("{} in {}: {}, {:.2f}% of all", function.name, function.object,
                   counted(function.samples, "sample"), percent_of(function.ticks, total)),
       Tone::kBold},
      {fmt::format(kRow, "Percent", "Samples", "Latency", "Address", "Instruction", code_width,
                   "  Field"),
       Tone::kDim}};
  symbols::SourceLine source;
  for (const AnnotatedInstruction& at : function.instructions) {
    if (at.source.line != 0 && (at.source.line != source.line || at.source.file != source.file)) {
      source = at.source;
      lines.push_back({fmt::format("{:26}{}{}{}{}", "", source.brief(),
                                   at.inlined.empty() ? "" : " in " + at.inlined + " (inlined)",
                                   at.source_text.empty() ? "" : "  ", at.source_text),
                       Tone::kCyan});
    }
    const bool sampled = at.samples != 0;
    const double share = percent_of(at.ticks, function.ticks);
    const auto latency = mean_latency(at);
    lines.push_back(
        {fmt::format(kRow, sampled ? fmt::format("{:.2f}", share) : "",
                     sampled ? std::to_string(at.samples) : "",
                     latency   ? std::to_string(*latency)
                     : sampled ? "N/A"
                               : "",
                     fmt::format("{:x}", at.address), at.text, at.field.empty() ? 1 : code_width,
                     at.field.empty() ? "" : "  " + at.field),
         sampled ? tone_for_percent(share) : Tone::kPlain, &at});
  }
  return lines;
}

void print_annotation(const analysis::Annotation& annotation, Output& out, const Style& style) {
  for (const AnnotatedFunction& function : annotation.functions) {
    if (&function != annotation.functions.data()) out.write("\n");
    for (const ListingLine& line : listing(function, annotation.ticks)) {
      const std::string text = printable(line.text);
      out.print("{}\n", style.paint(line.tone, style.width == 0 ? text : clip(text, style.width)));
    }
  }
}

void print_annotation_json(const analysis::Annotation& annotation, Output& out) {
  Json functions = Json::array();
  for (const AnnotatedFunction& function : annotation.functions) {
    Json instructions = Json::array();
    for (const AnnotatedInstruction& at : function.instructions) {
      const auto latency = mean_latency(at);
      instructions.push_back({{"address", fmt::format("{:#x}", at.address)},
                              {"text", at.text},
                              {"source", or_null(at.source.brief())},
                              {"inlined", or_null(at.inlined)},
                              {"field", or_null(at.field)},
                              {"samples", at.samples},
                              {"percent", rounded(percent_of(at.ticks, function.ticks))},
                              {"latency", latency ? Json(*latency) : Json()}});
    }
    functions.push_back({{"symbol", function.name},
                         {"dso", function.object},
                         {"samples", function.samples},
                         {"percent", rounded(percent_of(function.ticks, annotation.ticks))},
                         {"instructions", std::move(instructions)}});
  }
  print_json({{"schema", 1}, {"samples", annotation.samples}, {"functions", std::move(functions)}},
             out);
}

}  // namespace amdmem::render
