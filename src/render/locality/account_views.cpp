#include <cmath>
#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/account.h"
#include "render/wording/loops/loop_text.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using analysis::Account;
using analysis::AccountRow;

std::string_view excuse_text(AccountRow::Excuse excuse) {
  constexpr std::string_view kTexts[] = {
      "order of accesses not seen", "stays in the cache",         "uses all that it fetches",
      "no layout gains much",       "too small a share to fix",   "prefetches already",
      "in a runtime library",       "its callers choose the data"};
  return kTexts[static_cast<size_t>(excuse)];
}

std::string whole_percent(double percent) {
  return percent > 0 && percent < 0.5 ? "<1%" : fmt::format("{:.0f}%", percent);
}

// Rounded so that they still add up.
std::array<int, 3> whole_parts(const Account& account) {
  const auto memory = int(std::lround(account.memory));
  const int unseen = std::min(int(std::lround(account.unseen.total())), 100 - memory);
  return {memory, 100 - memory - unseen, unseen};
}

std::string account_summary(const Account& account) {
  if (account.amount == 0) return "The recording has no samples to account for.";
  std::vector<std::string> causes;
  for (const auto& [percent, cause] :
       {std::pair(account.unseen.kernel.value_or(0), "in the kernel"),
        {account.unseen.unread_code, "in code that could not be read or decoded"},
        {account.unseen.no_address, "at accesses with no address"},
        {account.unseen.lost, "in lost samples"}}) {
    if (percent >= 0.5) causes.push_back(whole_percent(percent) + " " + cause);
  }
  const auto [memory, other, unseen] = whole_parts(account);
  const std::string why = causes.empty() ? "" : " (" + join(causes, ", ") + ")";
  if (account.basis == analysis::CostBasis::kLoadLatency) {
    return fmt::format(
        "Of the load latency, {}% is at known accesses, and {}% could not be seen{}. This source "
        "does not say how much of the CPU time that is.",
        memory + other, unseen, why);
  }
  const bool lacks_kernel =
      account.basis == analysis::CostBasis::kCpuTime && !account.unseen.kernel;
  return fmt::format(
      "Of the {}{}, {}% is at memory accesses, {}% is in other code, and {}% could not be seen{}.",
      cost_basis_text(account.basis), lacks_kernel ? " outside the kernel" : "", memory, other,
      unseen, why);
}

// "std::vector<std::pair<int, int>, ...>::at" says as much without its arguments.
std::string without_arguments(const std::string& name) {
  std::string text;
  int depth = 0;
  for (const char letter : name) {
    const bool is_operator = depth == 0 && text.find("operator") != std::string::npos;
    if (letter == '<' && !is_operator && (depth > 0 || !text.empty())) {
      ++depth;
    } else if (depth == 0) {
      text += letter;
    } else if (letter == '>') {
      --depth;
    }
  }
  return text;
}

std::string data_cell(const AccountRow& row) {
  constexpr std::string_view kRegions[] = {"[unknown]", "[kernel]", "[shared]", "[heap]",
                                           "[stack]",   "[anon]",   "[file]"};
  const std::string object =
      row.object.empty() ? std::string(kRegions[static_cast<size_t>(row.region)]) : row.object;
  return row.type.empty() ? object : fmt::format("{} ({})", object, without_arguments(row.type));
}

// The source line shows an inlined function, so this is the one that it was inlined into.
std::string function_cell(const AccountRow& row) {
  const std::string name =
      without_arguments(row.symbol.empty() ? row.functions.front() : row.symbol);
  // gcc's clones: "find.constprop.0", "find.isra.0".
  return name.substr(0,
                     std::min({name.find(".constprop"), name.find(".isra"), name.find(".part.")}));
}

std::vector<std::string> cells_of(const analysis::FindingReport& report, size_t index) {
  const AccountRow& row = report.account->rows[index];
  const std::string source = row.source.brief();
  std::vector<std::string> cells{whole_percent(row.percent), data_cell(row),
                                 function_cell(row) + (source.empty() ? "" : ", ") + source,
                                 std::string(pattern_name(row.pattern)),
                                 row.bytes ? size_text(*row.bytes) : "N/A"};
  if (report.sees_latency) {
    cells.emplace_back(row.level ? level_name(*row.level) : "N/A");
    cells.push_back(row.latency ? fmt::format("{:.0f}", *row.latency) : "N/A");
  }
  const std::optional<size_t> finding = finding_of_row(report, index);
  cells.push_back(finding ? fmt::format("finding {}", *finding + 1)
                          : std::string(excuse_text(row.excuse)));
  return cells;
}

}  // namespace

std::optional<size_t> finding_of_row(const analysis::FindingReport& report, size_t row) {
  for (size_t index = 0; index < report.findings.size(); ++index) {
    const std::vector<uint32_t>& rows = report.findings[index].rows;
    if (std::find(rows.begin(), rows.end(), row) != rows.end()) return index;
  }
  return std::nullopt;
}

AccountTable account_table(const analysis::FindingReport& report) {
  // Beyond the first few, a row must have this much to be worth a line of the first screen.
  constexpr size_t kLeastRows = 5, kMostRows = 10;
  constexpr double kLeastPercent = 0.5, kNotablePercent = 1.5;
  const Account& account = *report.account;
  AccountTable table{
      account_summary(account),
      {{"Share", Align::kRight}, {"Data"}, {"Code"}, {"Pattern"}, {"Covers", Align::kRight}}};
  if (report.sees_latency)
    table.columns.insert(table.columns.end(), {{"Level"}, {"Cycles", Align::kRight}});
  table.columns.push_back({""});
  double rest = account.memory;
  for (size_t index = 0; index < std::min(account.rows.size(), kMostRows); ++index) {
    if (index > 0 &&
        account.rows[index].percent < (index < kLeastRows ? kLeastPercent : kNotablePercent))
      break;
    table.rows.push_back(cells_of(report, index));
    rest -= account.rows[index].percent;
  }
  if (rest >= kLeastPercent) table.rows.push_back({whole_percent(rest), "all smaller rows"});
  return table;
}

void print_account_rows(const AccountTable& account, const Style& style, Output& out) {
  Table table(account.columns);
  for (const std::vector<std::string>& row : account.rows) table.add_row({row.begin(), row.end()});
  if (!table.empty()) table.print(out, style, 2);
}

Json account_json(const analysis::FindingReport& report) {
  const Account& account = *report.account;
  Json rows = Json::array();
  for (size_t index = 0; index < account.rows.size(); ++index) {
    const AccountRow& row = account.rows[index];
    const std::optional<size_t> finding = finding_of_row(report, index);
    rows.push_back({{"percent", rounded(row.percent)},
                    {"object", or_null(row.object)},
                    {"type", or_null(row.type)},
                    {"functions", row.functions},
                    {"symbol", or_null(row.symbol)},
                    {"source", or_null(row.source.brief())},
                    {"bytes", row.bytes ? Json(*row.bytes) : Json()},
                    {"pattern", pattern_name(row.pattern)},
                    {"level", row.level ? Json(level_name(*row.level)) : Json()},
                    {"mean_latency", row.latency ? Json(std::lround(*row.latency)) : Json()},
                    {"finding", finding ? Json(*finding) : Json()},
                    {"reason", finding ? Json() : Json(excuse_text(row.excuse))}});
  }
  const Account::Unseen& unseen = account.unseen;
  return {{"basis", cost_basis_name(account.basis)},
          {"memory_percent", rounded(account.memory)},
          {"other_percent", rounded(account.other)},
          {"unseen_percent", rounded(unseen.total())},
          {"unseen",
           {{"kernel_percent", unseen.kernel ? Json(rounded(*unseen.kernel)) : Json()},
            {"unread_code_percent", rounded(unseen.unread_code)},
            {"no_address_percent", rounded(unseen.no_address)},
            {"lost_percent", rounded(unseen.lost)}}},
          {"rows", std::move(rows)}};
}

}  // namespace amdmem::render
