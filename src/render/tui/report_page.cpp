#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/render/pages.h"
#include "amdmem/render/table.h"
#include "code_pages.h"

namespace amdmem::render {
namespace {

using analysis::ReportColumn;
using analysis::Zoom;

constexpr size_t kMaxRows = 5000, kMaxColumnWidth = 48;

// One ranking, and how it is being looked at. Pages hold it by value, and make changed copies.
struct Ranking {
  struct Result {
    analysis::Report report;
    std::vector<std::vector<analysis::ReportRow>> rows;  // by event
  };

  const Analyses* analyses = nullptr;
  analysis::ReportQuery query;
  std::shared_ptr<const Result> result;
  size_t event = 0;
  std::set<size_t> expanded;

  static Ranking build(const Analyses& analyses, analysis::ReportQuery query, size_t event) {
    auto result = std::make_shared<Result>(Result{analyses.report(query)});
    for (const analysis::EventReport& each : result->report.events)
      result->rows.push_back(analysis::top_rows(result->report, each, kMaxRows));
    return {&analyses, std::move(query), result, event < result->rows.size() ? event : 0};
  }

  [[nodiscard]] Ranking sorted_by(std::vector<std::string> keys) const {
    analysis::ReportQuery changed = query;
    changed.sort = std::move(keys);
    std::erase_if(changed.fields, [measures = analysis::measure_names()](const std::string& field) {
      return std::find(measures.begin(), measures.end(), field) == measures.end();
    });
    return build(*analyses, std::move(changed), event);
  }

  // The key's heaviest value among a row's samples, whether or not the key is shown.
  [[nodiscard]] Zoom value_in_row(size_t row, const std::string& key) const {
    Ranking narrowed = *this;
    narrowed.query.call_graph.reset();
    narrowed.query.percent_limit = 0;
    for (const Zoom& zoom : result->rows[event][row].zooms)
      if (!zoom.key.empty()) narrowed.query.zooms.push_back(zoom);
    narrowed = narrowed.sorted_by({key});
    const auto& rows = narrowed.result->rows;
    const auto found = std::find_if(rows.begin(), rows.end(),
                                    [](const auto& of_event) { return !of_event.empty(); });
    if (found == rows.end()) throw Error("this row has no " + key, "choose another row");
    return found->front().zooms.back();
  }
};

using Shared = std::shared_ptr<const Ranking>;

Page page_of(Ranking ranking, size_t selected = 0);

std::string zoom_text(const Zoom& zoom) {
  std::array<char, analysis::kMaxNumberText> number{};
  return fmt::format("{} {}{}", zoom.key, zoom.label.text,
                     std::string(number.data(), analysis::write_number(
                                                    number.data(), zoom.label.style, zoom.number)));
}

Page zoomed_page(const Ranking& ranking, Zoom zoom) {
  analysis::ReportQuery query = ranking.query;
  query.zooms.push_back(std::move(zoom));
  return page_of(Ranking::build(*ranking.analyses, std::move(query), ranking.event));
}

Action zoom_into(const Shared& ranking, size_t row, const char* key) {
  return [=](Browser& browser) {
    browser.open(zoomed_page(*ranking, ranking->value_in_row(row, key)));
  };
}

Action annotate_row(const Shared& ranking, size_t row) {
  return [=](Browser& browser) {
    const bool of_branch = ranking->query.mode == analysis::ReportMode::kBranch;
    const std::string label =
        ranking->value_in_row(row, of_branch ? "symbol_from" : "symbol").label.text;
    open_annotation(*ranking->analyses,
                    label.substr(label.find(' ') + 1))(browser);  // after "[.] "
  };
}

Action toggle_callers(const Shared& ranking, size_t row) {
  return [=](Browser& browser) {
    if (!ranking->result->report.events[ranking->event].call_trees.contains(row))
      throw Error("this row has no call graph", "record with -g");
    Ranking changed = *ranking;
    if (changed.expanded.erase(row) == 0) changed.expanded.insert(row);
    browser.replace(page_of(std::move(changed), row));
  };
}

Action row_menu(const Shared& ranking, size_t row) {
  return [=](Browser& browser) {
    Page menu{"Choose with Enter"};
    menu.rows.push_back(
        {"Annotate the function", Tone::kPlain, {{kKeyEnter, annotate_row(ranking, row)}}});
    for (const Zoom& zoom : ranking->result->rows[ranking->event][row].zooms) {
      if (zoom.key.empty()) continue;
      const Action open = [=](Browser& chooser) { chooser.replace(zoomed_page(*ranking, zoom)); };
      menu.rows.push_back({"Zoom into " + zoom_text(zoom), Tone::kPlain, {{kKeyEnter, open}}});
    }
    browser.open(std::move(menu));
  };
}

std::map<int, Action> row_actions(const Shared& ranking, size_t row) {
  return {{kKeyEnter, row_menu(ranking, row)},      {'a', annotate_row(ranking, row)},
          {'t', zoom_into(ranking, row, "pid")},    {'d', zoom_into(ranking, row, "dso")},
          {'S', zoom_into(ranking, row, "symbol")}, {'o', zoom_into(ranking, row, "type")},
          {'+', toggle_callers(ranking, row)},      {'e', toggle_callers(ranking, row)}};
}

void add_page_actions(Page& page, const Shared& ranking) {
  page.actions['s'] = [=](Browser& browser) {
    browser.ask("Sort keys: ", join(ranking->query.sort, ","),
                [=](Browser& asker, const std::string& answer) {
                  const auto keys = split(answer, ',');
                  if (!keys.empty())
                    asker.replace(page_of(ranking->sorted_by({keys.begin(), keys.end()})));
                });
  };
  for (const int key : {'E', 'C'}) {
    page.actions[key] = [=](Browser& browser) {
      Ranking changed = *ranking;
      changed.expanded.clear();
      for (const auto& [row, tree] : ranking->result->report.events[ranking->event].call_trees)
        if (key == 'E') changed.expanded.insert(row);
      browser.replace(page_of(std::move(changed)));
    };
  }
  page.actions[kKeyTab] = [=](Browser& browser) {
    browser.replace(page_of({ranking->analyses, ranking->query, ranking->result,
                             (ranking->event + 1) % ranking->result->rows.size()}));
  };
  page.help = {{"Enter", "list what can be done with the row"},
               {"a", "annotate the row's function"},
               {"t d S o", "zoom into the row's thread, binary, symbol or data type"},
               {"+ e", "show or hide the row's callers"},
               {"E C", "show or hide all callers"},
               {"s", "sort by other keys (Ctrl-U clears the line)"},
               {"Tab", "go to the next event"}};
}

std::string title_of(const Ranking& ranking) {
  const analysis::EventReport& event = ranking.result->report.events[ranking.event];
  std::string title = fmt::format("{} of event '{}'", counted(event.samples, "sample"), event.name);
  if (event.row_count > kMaxRows)
    title += fmt::format(", the first {} of {} rows", kMaxRows, event.row_count);
  for (const Zoom& zoom : ranking.query.zooms) title += ", " + zoom_text(zoom);
  return title;
}

Page page_of(Ranking changed, size_t selected) {
  if (changed.result->rows.empty()) return {"No samples"};
  const Shared ranking = std::make_shared<Ranking>(std::move(changed));
  const std::vector<ReportColumn>& columns = ranking->result->report.columns;
  const analysis::EventReport& event = ranking->result->report.events[ranking->event];
  const std::vector<analysis::ReportRow>& rows = ranking->result->rows[ranking->event];
  std::vector<size_t> widths;
  std::vector<std::string> headers;
  for (size_t i = 0; i < columns.size(); ++i) {
    size_t width = columns[i].header.size();
    for (const analysis::ReportRow& row : rows) width = std::max(width, row.cells[i].size());
    widths.push_back(i + 1 < columns.size() ? std::min(width, kMaxColumnWidth) : width);
    headers.push_back(columns[i].header);
  }
  const auto line_of = [&](const std::vector<std::string>& cells) {
    std::vector<std::string> padded;
    for (size_t i = 0; i < cells.size(); ++i)
      padded.push_back(
          aligned(printable(cells[i]), widths[i],
                  columns[i].kind == ReportColumn::Kind::kKey ? Align::kLeft : Align::kRight));
    const std::string line = join(padded, "  ");
    return line.substr(0, line.find_last_not_of(' ') + 1);
  };

  Page page{title_of(*ranking), "  " + line_of(headers)};
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto tree = event.call_trees.find(row);
    const bool has_tree = tree != event.call_trees.end(),
               expanded = has_tree && ranking->expanded.contains(row);
    if (row == selected) page.first_choice = page.rows.size();
    page.rows.push_back({(expanded   ? "- "
                          : has_tree ? "+ "
                                     : "  ") +
                             line_of(rows[row].cells),
                         tone_for_percent(event.percent(rows[row].weight)),
                         row_actions(ranking, row)});
    if (!expanded) continue;
    for (PageRow& caller : call_tree_rows(*ranking->analyses, tree->second, event.weight))
      page.rows.push_back(std::move(caller));
  }
  add_page_actions(page, ranking);
  return page;
}

}  // namespace

Page report_page(const Analyses& analyses, analysis::ReportQuery query) {
  return page_of(Ranking::build(analyses, std::move(query), 0));
}

}  // namespace amdmem::render
