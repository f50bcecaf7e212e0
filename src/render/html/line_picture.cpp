#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "amdmem/base/text.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::CacheLine;
using analysis::LineField;
using analysis::LineOffset;

enum class Touch : uint8_t { kNone, kRead, kWrite };
using Touches = std::vector<Touch>;  // by byte

constexpr size_t kThreadColours = 8;

std::map<uint32_t, Touches> touches_by_thread(const CacheLine& line, uint32_t line_size) {
  std::map<uint32_t, Touches> threads;
  for (const LineOffset& offset : line.offsets) {
    const uint32_t end = std::min(offset.offset + std::max(offset.size, 1U), line_size);
    for (const uint32_t tid : offset.tids) {
      const bool writes = std::count(offset.writers.begin(), offset.writers.end(), tid) > 0;
      Touches& bytes = threads.try_emplace(tid, line_size).first->second;
      for (uint32_t byte = offset.offset; byte < end; ++byte) {
        bytes[byte] = std::max(bytes[byte], writes ? Touch::kWrite : Touch::kRead);
      }
    }
  }
  return threads;
}

std::string field_row(const CacheLine& line, uint32_t line_size) {
  std::vector<LineField> fields = line.layout;
  if (fields.empty()) {
    for (const LineOffset& offset : line.offsets) {
      fields.push_back({offset.offset, std::max(offset.size, 1U), offset.label});
    }
  }
  std::string row = "<tr class=fields><th>field";
  uint32_t next = 0;
  for (const LineField& field : fields) {
    const uint32_t end = std::min(field.offset + field.size, line_size);
    if (field.offset < next || end <= field.offset) continue;  // a union's other members
    if (field.offset > next) row += fmt::format("<td colspan={}>", field.offset - next);
    row += fmt::format("<td colspan={0} class=field title=\"{1}\"><bdi>{1}</bdi>",
                       end - field.offset, escaped(field.label));
    next = end;
  }
  if (next < line_size) row += fmt::format("<td colspan={}>", line_size - next);
  return row + "\n";
}

// Letters and a pattern say what the colours say.
std::string thread_row(const std::string& name, const std::string& title, size_t colour,
                       const Touches& bytes) {
  std::string row = fmt::format("<tr class='bytes t{}'><th title=\"{}\">{}", colour, title, name);
  for (const Touch touch : bytes) {
    row += touch == Touch::kWrite  ? "<td class=w>W"
           : touch == Touch::kRead ? "<td class=r>r"
                                   : "<td>";
  }
  return row + "\n";
}

std::string thread_rows(const CacheLine& line, uint32_t line_size) {
  // Threads that do just the same share a row, so a lock that all take is one row.
  std::vector<std::pair<Touches, std::vector<uint32_t>>> groups;
  const std::map<uint32_t, Touches> threads = touches_by_thread(line, line_size);
  for (const auto& thread : threads) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& candidate) {
      return threads.size() > kThreadColours && candidate.first == thread.second;
    });
    if (group == groups.end() && groups.size() < 2 * kThreadColours) {
      group = groups.insert(group, {thread.second, {}});
    } else if (group == groups.end()) {
      --group;  // the last row stands for all the rest
      std::transform(group->first.begin(), group->first.end(), thread.second.begin(),
                     group->first.begin(), [](Touch a, Touch b) { return std::max(a, b); });
    }
    group->second.push_back(thread.first);
  }
  std::string rows;
  for (size_t i = 0; i < groups.size(); ++i) {
    const auto& [bytes, tids] = groups[i];
    rows += thread_row(
        tids.size() == 1 ? fmt::format("thread {}", tids[0]) : counted(tids.size(), "thread"),
        escaped(format_ranges(tids)), i % kThreadColours, bytes);
  }
  return rows;
}

}  // namespace

std::string line_picture(const CacheLine& line, uint32_t line_size) {
  constexpr uint32_t kRulerStep = 8;
  std::string ruler = "<tr class=ruler><th>byte";
  for (uint32_t byte = 0; byte < line_size; byte += kRulerStep) {
    ruler += fmt::format("<td colspan={}>{}", kRulerStep, byte);
  }
  return fmt::format(
      "<div class=scroll><table class=line><col class=who><col span={}>\n{}\n{}{}</table></div>\n",
      line_size, ruler, field_row(line, line_size), thread_rows(line, line_size));
}

}  // namespace amdmem::render::html
