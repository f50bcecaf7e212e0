#include "markup.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/render/call_tree_text.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render::html {

std::string shortened(std::string_view text, size_t max_width) {
  return clip(printable(text.substr(0, 4 * max_width)), max_width);
}

std::string escaped(std::string_view text, size_t max_width) {
  return absl::StrReplaceAll(
      shortened(text, max_width),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string prose(std::string_view text) {
  constexpr size_t kLongestProse = 2000;
  std::string markup;
  bool is_code = false;
  for (const auto part : absl::StrSplit(escaped(text, kLongestProse), '`')) {
    markup += is_code ? "<code>" + std::string(part) + "</code>" : std::string(part);
    is_code = !is_code;
  }
  return markup;
}

std::string grouped(uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string note(std::string_view markup) { return fmt::format("<p class=note>{}</p>\n", markup); }

std::string glossary_for(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kTerms[] = {
      {"HITM", "a load that had to fetch the line from another CPU, which had just changed it"},
      {"conflict",
       "two threads on different CPUs sampled on one line at nearly the same time, one of them "
       "writing"},
      {"L3 complex", "a group of cores that share one last-level cache"},
      {"NUMA node", "some CPUs, and the memory that is closest to them"},
      {"watchpoint", "a hardware trap on an address, which shows each access in order"},
      {"software source",
       "a timer that samples the running instruction, where the CPU cannot sample memory accesses"},
      {"Overhead",
       "the row's share of all samples, with each weighted by its latency where that is known"},
      {"Memory access", "the cache or memory that served the access"},
      {"Local Weight", "the cycles that one access took"},
      {"Snoop", "whether another CPU's cache had the line; HitM means that it had changed it"},
      {"TLB", "the cache of address translations"},
      {"N/A", "not something that this recording can see"},
  };
  std::vector<std::string> entries;
  for (const auto& [term, meaning] : kTerms) {
    if (text.find(term) != std::string_view::npos)
      entries.push_back(fmt::format("<dfn>{}</dfn>: {}.", term, meaning));
  }
  return entries.empty() ? "" : note(join(entries, " "));
}

std::string callers(std::string_view title, const analysis::CallTree& tree, uint64_t total) {
  constexpr size_t kMaxLines = 60;
  if (tree.empty()) return "";
  const double least = total == 0 ? 2.0 : 0.1;
  const std::string drawing =
      call_tree_text(tree, {.total = total, .min_percent = least, .indent = 0}, {});
  std::string lines;
  size_t count = 0;
  for (const std::string_view line : split(drawing, '\n')) {
    if (++count <= kMaxLines) lines += escaped(line) + "\n";
  }
  if (count == 0) return "";
  if (count > kMaxLines) lines += counted(count - kMaxLines, "more line");
  return fmt::format("<details><summary>{}</summary><pre>{}</pre>{}</details>", escaped(title),
                     lines, note(fmt::format("Callers under {}% are left out.", least)));
}

}  // namespace amdmem::render::html
