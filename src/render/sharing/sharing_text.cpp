#include <algorithm>

#include "amdmem/analysis/type_names.h"
#include "amdmem/base/parallel.h"
#include "amdmem/base/text.h"
#include "amdmem/render/call_tree_text.h"
#include "amdmem/render/table.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using namespace analysis;

constexpr size_t kIndent = 3;
constexpr size_t kLinesShown = 2;
constexpr size_t kSitesShown = 4;
constexpr size_t kOffsetsShown = 16;
constexpr size_t kBytesPerRow = 64;

char letter_for(size_t index) { return static_cast<char>('A' + index % 26); }

class SharingPrinter {
 public:
  SharingPrinter(const FindingReport& report, const SharingLayout& layout, const Style& style,
                 Output& out)
      : report_(report), layout_(layout), style_(style), out_(out) {}

  void print() {
    print_totals();
    for (const analysis::Note& note : report_.notes)
      print_paragraph("", 0, note_text(note), style_, out_);
    if (report_.findings.empty()) {
      return print_no_finding(report_, "No contended cache lines found.", style_, out_);
    }
    out_.print("\n{} on {}, worst first.\n", counted(report_.findings.size(), "finding"),
               counted(report_.lines.size(), "contended cache line"));
    std::vector<Output> texts(layout_.jobs);
    parallel_in_order(
        report_.findings.size(), layout_.jobs,
        [&](size_t index, unsigned worker) {
          SharingPrinter(report_, layout_, style_, texts[worker]).print_finding(index);
        },
        [&](size_t, unsigned worker) { out_.write(std::exchange(texts[worker], {}).text()); });
  }

  void print_picture(const CacheLine& line) { print_picture(line, offsets_to_show(line)); }

 private:
  [[nodiscard]] std::string hitm_text(uint64_t count) const {
    return report_.sees_hitm ? std::to_string(count) : "N/A";
  }

  // Arm says that a line came from another core's cache, but not whether it was modified.
  [[nodiscard]] bool shows_peers() const {
    return report_.totals.hitm() == 0 && report_.totals.peer_hits > 0;
  }

  void print_totals() {
    const AccessCounts& totals = report_.totals;
    const std::string hitms = report_.sees_hitm ? fmt::format("{} local, {} remote",
                                                              totals.local_hitm, totals.remote_hitm)
                                                : "N/A";
    print_paragraph("", 0,
                    fmt::format("Source: {}. {} ({}, {}), {} lost. {}: {}.", report_.source,
                                counted(report_.samples, "sample"), counted(totals.loads, "load"),
                                counted(totals.stores, "store"), report_.lost,
                                shows_peers() ? "Peer hits" : "HITMs",
                                shows_peers() ? std::to_string(totals.peer_hits) : hitms),
                    style_, out_);
  }

  void print_finding(size_t index) {
    render::print_finding(report_, index, style_, out_);
    const std::vector<uint32_t>& lines = report_.findings[index].contention()->lines;
    const size_t shown = layout_.every_line ? lines.size() : std::min(lines.size(), kLinesShown);
    for (size_t rank = 0; rank < shown; ++rank) print_line(report_.lines[lines[rank]]);
    if (shown < lines.size()) {
      out_.write("\n");
      print_paragraph("", kIndent,
                      fmt::format("And {} with the same cause (--all-lines shows them).",
                                  counted(lines.size() - shown, "more line")),
                      style_, out_);
    }
  }

  void print_line(const CacheLine& line) {
    std::string heading =
        fmt::format("Line {:#x}, pid {}: {}", line.address, line.pid, verdict_name(line.verdict));
    if (shows_peers()) {
      heading += ", " + counted(line.counts.peer_hits, "peer hit");
    } else if (report_.sees_hitm) {
      heading += fmt::format(", {} ({} remote)", counted(line.counts.hitm(), "HITM"),
                             line.counts.remote_hitm);
    }
    if (line.physical_address) heading += fmt::format(", physical {:#x}", *line.physical_address);
    if (!line.memory_nodes.empty()) heading += " on node " + format_ranges(line.memory_nodes);
    if (layout_.node_info > 0) {
      heading += fmt::format(", used by CPUs {} of nodes {}", format_ranges(line.cpus),
                             format_ranges(line.cpu_nodes));
    }
    out_.write("\n");
    print_paragraph("", kIndent, heading, style_, out_);
    const std::vector<size_t> shown = offsets_to_show(line);
    print_picture(line, shown);
    print_code(line, shown);
  }

  // The busiest, in their order in the line.
  [[nodiscard]] std::vector<size_t> offsets_to_show(const CacheLine& line) const {
    std::vector<size_t> shown(line.offsets.size());
    for (size_t index = 0; index < shown.size(); ++index) shown[index] = index;
    if (layout_.every_line || shown.size() <= kOffsetsShown) return shown;
    std::stable_sort(shown.begin(), shown.end(), [&](size_t a, size_t b) {
      return line.offsets[a].counts.accesses() > line.offsets[b].counts.accesses();
    });
    shown.resize(kOffsetsShown);
    std::sort(shown.begin(), shown.end());
    return shown;
  }

  // Upper case is written, lower case only read, '+' an offset not listed, '-' a field untouched.
  [[nodiscard]] std::string byte_map(const CacheLine& line,
                                     const std::vector<size_t>& shown) const {
    std::string bytes(report_.line_size, '.');
    const auto paint = [&](uint32_t offset, uint32_t size, char mark) {
      for (size_t at = offset; at < std::min<size_t>(offset + std::max(size, 1U), bytes.size());
           ++at)
        bytes[at] = mark;
    };
    for (const LineField& field : line.layout) paint(field.offset, field.size, '-');
    for (const LineOffset& offset : line.offsets) paint(offset.offset, offset.size, '+');
    for (size_t rank = shown.size(); rank-- > 0;) {
      const LineOffset& offset = line.offsets[shown[rank]];
      paint(offset.offset, offset.size, mark_of(offset, rank));
    }
    return bytes;
  }

  static char mark_of(const LineOffset& offset, size_t rank) {
    return offset.writers.empty() ? static_cast<char>(letter_for(rank) - 'A' + 'a')
                                  : letter_for(rank);
  }

  void print_picture(const CacheLine& line, const std::vector<size_t>& shown) {
    const std::string bytes = byte_map(line, shown);
    const size_t per_row = style_.width > 0 && style_.width < 76 ? kBytesPerRow / 2 : kBytesPerRow;
    for (size_t first = 0; first < bytes.size(); first += per_row) {
      std::string ruler;
      std::string row = "|";
      for (size_t at = first; at < std::min(first + per_row, bytes.size()); at += 8) {
        ruler.resize(row.size(), ' ');
        ruler += std::to_string(at);
        row += bytes.substr(at, 8) + "|";
      }
      out_.print("{:{}}{}\n{:{}}{}\n", "", kIndent, style_.paint(Tone::kDim, ruler), "", kIndent,
                 row);
    }
    Table legend({{""}, {""}, {""}});
    for (size_t rank = 0; rank < shown.size(); ++rank) {
      const LineOffset& offset = line.offsets[shown[rank]];
      legend.add_row(
          {{std::string(1, mark_of(offset, rank)), Tone::kBold}, offset.label, users_text(offset)});
    }
    std::vector<std::string> untouched;
    for (const LineField& field : line.layout) {
      if (field.size > 0 &&
          bytes.compare(field.offset, field.size, std::string(field.size, '-')) == 0) {
        untouched.push_back(field.label);
      }
    }
    if (shown.size() < line.offsets.size()) {
      legend.add_row(
          {"+", counted(line.offsets.size() - shown.size(), "more offset"), "see --all-lines"});
    }
    if (!untouched.empty())
      legend.add_row({"-", {join_as_prose(untouched, 2), Tone::kDim}, {"no sample", Tone::kDim}});
    legend.print(out_, style_, kIndent + 1);
  }

  const std::string& function_text(const NamedInstruction& named) {
    std::string& text = function_texts_[&named];
    if (text.empty())
      text = symbol_text(!named.function.empty() ? short_name(named.function, named.language)
                                                 : fmt::format("{:#x} {}", named.ip, named.dso),
                         layout_);
    return text;
  }

  std::vector<Table::Cell> site_cells(const CodeSite& site) {
    const NamedInstruction& named = *site.instruction;
    const AccessCounts& counts = site.counts;
    std::vector<Table::Cell> cells = {
        threads_text(site.tids),
        std::to_string(counts.loads),
        std::to_string(counts.stores),
        hitm_text(shows_peers() ? counts.peer_hits : counts.hitm()),
        counts.timed_loads > 0 ? std::to_string(counts.latency / counts.timed_loads) : "N/A",
        function_text(named)};
    if (layout_.source_lines) cells.emplace_back(named.source.brief());
    return cells;
  }

  void print_code(const CacheLine& line, const std::vector<size_t>& shown) {
    std::vector<Table::Column> columns = {{""},
                                          {"Offset", Align::kRight},
                                          {"Threads"},
                                          {"Loads", Align::kRight},
                                          {"Stores", Align::kRight},
                                          {shows_peers() ? "Peer" : "HITMs", Align::kRight},
                                          {"Latency", Align::kRight},
                                          {"Function"}};
    if (layout_.source_lines) columns.push_back({"Source"});
    Table table(std::move(columns));
    for (size_t rank = 0; rank < shown.size(); ++rank) {
      const LineOffset& offset = line.offsets[shown[rank]];
      const std::vector<CodeSite> sites = by_source_line(offset.code);
      for (size_t index = 0; index < sites.size() && (layout_.every_line || index < kSitesShown);
           ++index) {
        std::vector<Table::Cell> cells = site_cells(sites[index]);
        cells.insert(cells.begin(),
                     {{index == 0 ? std::string(1, mark_of(offset, rank)) : "", Tone::kBold},
                      index == 0 ? std::to_string(offset.offset) : ""});
        table.add_row(std::move(cells));
      }
      if (!offset.callers.empty())
        table.add_detail(call_tree_text(offset.callers, {.min_percent = 5}, style_, frame_names_));
    }
    out_.write("\n");
    table.print(out_, style_, kIndent + 1);
  }

  // The instructions of one statement would make rows that look alike.
  static std::vector<CodeSite> by_source_line(const std::vector<CodeSite>& code) {
    std::vector<CodeSite> sites;
    for (const CodeSite& site : code) {
      const NamedInstruction& named = *site.instruction;
      const auto same = std::find_if(sites.begin(), sites.end(), [&](const CodeSite& other) {
        return !named.function.empty() && other.instruction->source.line == named.source.line &&
               other.instruction->function == named.function;
      });
      if (same == sites.end()) {
        sites.push_back(site);
        continue;
      }
      same->counts += site.counts;
      std::vector<uint32_t> tids;
      std::set_union(same->tids.begin(), same->tids.end(), site.tids.begin(), site.tids.end(),
                     std::back_inserter(tids));
      same->tids = std::move(tids);
    }
    return sites;
  }

  const FindingReport& report_;
  const SharingLayout& layout_;
  const Style& style_;
  Output& out_;
  PrintableNames frame_names_;
  std::map<const NamedInstruction*, std::string> function_texts_;
};

}  // namespace

void print_line_picture(const FindingReport& report, const CacheLine& line, Output& out) {
  SharingPrinter(report, {}, {}, out).print_picture(line);
}

void print_sharing(const FindingReport& report, const SharingLayout& layout, const Style& style,
                   Output& out) {
  SharingPrinter(report, layout, style, out).print();
}

}  // namespace amdmem::render
