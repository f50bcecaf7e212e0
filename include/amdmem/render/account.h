#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/base/output.h"
#include "amdmem/render/json.h"
#include "amdmem/render/table.h"

// The account of a report that has one.
namespace amdmem::render {

// As every view shows it. Nothing is printable yet.
struct AccountTable {
  std::string summary;  // the sentences that add up to 100%
  std::vector<Table::Column> columns;
  std::vector<std::vector<std::string>> rows;  // the largest, and then one for all the others
};
AccountTable account_table(const analysis::FindingReport& report);

// The best-ranked of those that explain a row.
std::optional<size_t> finding_of_row(const analysis::FindingReport& report, size_t row);

void print_account_rows(const AccountTable& account, const Style& style, Output& out);
Json account_json(const analysis::FindingReport& report);

}  // namespace amdmem::render
