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

enum class ByteUse : uint8_t { kNone, kRead, kWrite };
using ByteUses = std::vector<ByteUse>;  // by byte

constexpr size_t kThreadColours = 8;

std::map<uint32_t, ByteUses> touches_by_thread(const CacheLine& line, uint32_t line_size) {
  std::map<uint32_t, ByteUses> threads;
  for (const LineOffset& offset : line.offsets) {
    const uint32_t end = std::min(offset.offset + std::max(offset.size, 1U), line_size);
    for (const uint32_t tid : offset.tids) {
      const bool writes = std::count(offset.writers.begin(), offset.writers.end(), tid) > 0;
      ByteUses& bytes = threads.try_emplace(tid, line_size).first->second;
      for (uint32_t byte = offset.offset; byte < end; ++byte) {
        bytes[byte] = std::max(bytes[byte], writes ? ByteUse::kWrite : ByteUse::kRead);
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
  ByteUses bytes;
  std::vector<uint32_t> tids;
};

// "peer[3]" gives "peer"; empty for what is no element.
std::string array_of(const std::string& label) {
  return label.ends_with(']') ? label.substr(0, label.rfind('[')) : "";
}

// Neighbouring elements of an array are one field, unless threads use them differently.
std::vector<LineField> fields_to_draw(const CacheLine& line,
                                      const std::vector<ThreadGroup>& groups) {
  std::vector<LineField> all = line.layout, fields;
  if (all.empty()) {
    for (const LineOffset& offset : line.offsets)
      all.push_back({offset.offset, std::max(offset.size, 1U), offset.label});
  }
  for (const LineField& field : all) {
    if (field.size == 0) continue;
    LineField* last = fields.empty() ? nullptr : &fields.back();
    if (last != nullptr && field.offset < last->offset + last->size) continue;  // as in a union
    const bool continues = last != nullptr && last->offset + last->size == field.offset &&
                           !array_of(field.label).empty() &&
                           array_of(field.label) == array_of(last->label) &&
                           std::all_of(groups.begin(), groups.end(), [&](const ThreadGroup& group) {
                             return group.bytes[field.offset] == group.bytes[last->offset];
                           });
    if (!continues) {
      fields.push_back(field);
      continue;
    }
    last->size += field.size;
    last->label = last->label.substr(0, last->label.find_first_of(".]", last->label.rfind('['))) +
                  ".." + field.label.substr(field.label.rfind('[') + 1);
  }
  return fields;
}

// What fits in a field's box: its own name, or else a number for the key below.
std::string box_text(const LineField& field, size_t number) {
  const size_t dots = field.label.rfind("..");
  const std::string own = field.label.substr(
      field.label.find_last_of(".:%", dots == std::string::npos ? dots : dots - 1) + 1);
  return own.size() * 2 < field.size * 3 && !own.empty() ? own : std::to_string(number);
}

std::string field_key(const std::vector<LineField>& fields) {
  std::string key;
  for (size_t at = 0; at < fields.size(); ++at) {
    const std::string number = std::to_string(at + 1);
    if (box_text(fields[at], at + 1) == number)
      key +=
          fmt::format("<span><b>{}</b> <code>{}</code></span> ", number, escaped(fields[at].label));
  }
  return key.empty() ? "" : "<p class='note legend'>" + key + "</p>\n";
}

std::string field_row(const std::vector<LineField>& fields, LinePart part) {
  std::string row = "<tr class=fields><th>field";
  uint32_t next = part.start;
  for (const LineField& field : fields) {
    const uint32_t start = std::max(field.offset, part.start),
                   end = std::min(field.offset + field.size, part.end);
    if (end <= start) continue;
    if (start > next) row += fmt::format("<td colspan={}>", start - next);
    row += fmt::format("<td colspan={0} class=field title=\"{1}\"><bdi>{2}</bdi>", end - start,
                       escaped(field.label), escaped(box_text(field, &field - fields.data() + 1)));
    next = end;
  }
  if (next < part.end) row += fmt::format("<td colspan={}>", part.end - next);
  return row + "\n";
}

std::string thread_name(const CacheLine& line, uint32_t tid) {
  for (const analysis::LineThread& thread : line.threads) {
    if (thread.tid == tid && !thread.name.empty()) return fmt::format("{} {}", thread.name, tid);
  }
  return fmt::format("thread {}", tid);
}

// Letters and a pattern say what the colours say.
std::string thread_row(const CacheLine& line, const ThreadGroup& group, size_t colour,
                       LinePart part) {
  const std::vector<uint32_t>& tids = group.tids;
  std::string row = fmt::format(
      "<tr class='bytes t{}'>{}", colour,
      tids.size() == 1 ? fmt::format("<th title=\"{0}\">{0}", escaped(thread_name(line, tids[0])))
                       : fmt::format("<th title=\"{}\">{}", escaped(format_ranges(tids)),
                                     counted(tids.size(), "thread")));
  for (uint32_t byte = part.start; byte < part.end; ++byte) {
    const ByteUse touch = group.bytes[byte];
    row += touch == ByteUse::kWrite  ? "<td class=w>W"
           : touch == ByteUse::kRead ? "<td class=r>r"
                                     : "<td>";
  }
  return row + "\n";
}

// Threads that do just the same share a row, so a lock that all take is one row.
std::vector<ThreadGroup> thread_groups(const CacheLine& line, uint32_t line_size) {
  std::vector<ThreadGroup> groups;
  const std::map<uint32_t, ByteUses> threads = touches_by_thread(line, line_size);
  for (const auto& thread : threads) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& candidate) {
      return threads.size() > kThreadColours && candidate.bytes == thread.second;
    });
    if (group == groups.end() && groups.size() < 2 * kThreadColours) {
      group = groups.insert(group, {thread.second, {}});
    } else if (group == groups.end()) {
      --group;  // the last row stands for all the rest
      std::transform(group->bytes.begin(), group->bytes.end(), thread.second.begin(),
                     group->bytes.begin(), [](ByteUse a, ByteUse b) { return std::max(a, b); });
    }
    group->tids.push_back(thread.first);
  }
  return groups;
}

std::string part_picture(const CacheLine& line, const std::vector<ThreadGroup>& groups,
                         const std::vector<LineField>& fields, LinePart part) {
  constexpr uint32_t kRulerStep = 8;
  std::string rows = "<tr class=ruler><th>byte";
  for (uint32_t byte = part.start; byte < part.end; byte += kRulerStep)
    rows += fmt::format("<td colspan={}>{}", kRulerStep, byte);
  rows += field_row(fields, part);
  bool is_used = false;
  for (size_t i = 0; i < groups.size(); ++i) {
    rows += thread_row(line, groups[i], i % kThreadColours, part);
    for (uint32_t byte = part.start; byte < part.end; ++byte)
      is_used = is_used || groups[i].bytes[byte] != ByteUse::kNone;
  }
  return fmt::format("<div{}><table>{}</table></div>", is_used ? "" : " class=idle", rows);
}

}  // namespace

std::string line_picture(const CacheLine& line, uint32_t line_size) {
  const std::vector<ThreadGroup> groups = thread_groups(line, line_size);
  const std::vector<LineField> fields = fields_to_draw(line, groups);
  const uint32_t part_size = line_size / 4;
  std::string parts;
  for (uint32_t start = 0; start < line_size; start += part_size)
    parts += part_picture(line, groups, fields, {start, start + part_size});
  return "<div class=line>" + parts + "</div>\n" + field_key(fields) +
         note("W: the thread writes this byte. r: it only reads it.");
}

}  // namespace amdmem::render::html
