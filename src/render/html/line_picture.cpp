#include <fmt/format.h>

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

// The picture comes in parts, which a narrow screen puts one under another.
struct LinePart {
  uint32_t start = 0, end = 0;
};

struct ThreadGroup {
  Touches bytes;
  std::vector<uint32_t> tids;
};

std::string field_row(const CacheLine& line, LinePart part) {
  std::vector<LineField> fields = line.layout;
  if (fields.empty()) {
    for (const LineOffset& offset : line.offsets) {
      fields.push_back({offset.offset, std::max(offset.size, 1U), offset.label});
    }
  }
  std::string row = "<tr class=fields><th>field";
  uint32_t next = part.start;
  for (const LineField& field : fields) {
    const uint32_t start = std::max(field.offset, part.start),
                   end = std::min(field.offset + field.size, part.end);
    if (start < next || end <= start) continue;  // a union's other members
    if (start > next) row += fmt::format("<td colspan={}>", start - next);
    row += fmt::format("<td colspan={0} class=field title=\"{1}\"><bdi>{1}</bdi>", end - start,
                       escaped(field.label));
    next = end;
  }
  if (next < part.end) row += fmt::format("<td colspan={}>", part.end - next);
  return row + "\n";
}

// Letters and a pattern say what the colours say.
std::string thread_row(const ThreadGroup& group, size_t colour, LinePart part) {
  const std::vector<uint32_t>& tids = group.tids;
  std::string row = fmt::format(
      "<tr class='bytes t{}'>{}", colour,
      tids.size() == 1 ? fmt::format("<th>thread {}", tids[0])
                       : fmt::format("<th title=\"{}\">{}", escaped(format_ranges(tids)),
                                     counted(tids.size(), "thread")));
  for (uint32_t byte = part.start; byte < part.end; ++byte) {
    const Touch touch = group.bytes[byte];
    row += touch == Touch::kWrite  ? "<td class=w>W"
           : touch == Touch::kRead ? "<td class=r>r"
                                   : "<td>";
  }
  return row + "\n";
}

// Threads that do just the same share a row, so a lock that all take is one row.
std::vector<ThreadGroup> thread_groups(const CacheLine& line, uint32_t line_size) {
  std::vector<ThreadGroup> groups;
  const std::map<uint32_t, Touches> threads = touches_by_thread(line, line_size);
  for (const auto& thread : threads) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& candidate) {
      return threads.size() > kThreadColours && candidate.bytes == thread.second;
    });
    if (group == groups.end() && groups.size() < 2 * kThreadColours) {
      group = groups.insert(group, {thread.second, {}});
    } else if (group == groups.end()) {
      --group;  // the last row stands for all the rest
      std::transform(group->bytes.begin(), group->bytes.end(), thread.second.begin(),
                     group->bytes.begin(), [](Touch a, Touch b) { return std::max(a, b); });
    }
    group->tids.push_back(thread.first);
  }
  return groups;
}

std::string part_picture(const CacheLine& line, const std::vector<ThreadGroup>& groups,
                         LinePart part) {
  constexpr uint32_t kRulerStep = 8;
  std::string rows = "<tr class=ruler><th>byte";
  for (uint32_t byte = part.start; byte < part.end; byte += kRulerStep)
    rows += fmt::format("<td colspan={}>{}", kRulerStep, byte);
  rows += field_row(line, part);
  bool is_used = false;
  for (size_t i = 0; i < groups.size(); ++i) {
    rows += thread_row(groups[i], i % kThreadColours, part);
    for (uint32_t byte = part.start; byte < part.end; ++byte)
      is_used = is_used || groups[i].bytes[byte] != Touch::kNone;
  }
  return fmt::format("<div{}><table>{}</table></div>", is_used ? "" : " class=idle", rows);
}

}  // namespace

std::string line_picture(const CacheLine& line, uint32_t line_size) {
  const std::vector<ThreadGroup> groups = thread_groups(line, line_size);
  const uint32_t part_size = line_size / 4;
  std::string parts;
  for (uint32_t start = 0; start < line_size; start += part_size)
    parts += part_picture(line, groups, {start, start + part_size});
  return "<div class=line>" + parts + "</div>\n" +
         note("W: the thread writes this byte. r: it only reads it.");
}

}  // namespace amdmem::render::html
