#include "amdmem/analysis/account.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/contention/naming/labels.h"

namespace amdmem::analysis {

std::string_view pattern_name(Pattern pattern) {
  constexpr std::string_view kNames[] = {"unknown", "contended", "sequential", "strided",
                                         "random",  "chained",   "local"};
  return kNames[static_cast<size_t>(pattern)];
}

Account merge_accounts(std::span<const Account> parts,
                       std::vector<std::vector<uint32_t>>& new_rows) {
  Account merged{parts.front().basis};
  for (const Account& part : parts) merged.amount += part.basis == merged.basis ? part.amount : 0;
  std::vector<AccountRow> rows;
  std::map<std::tuple<std::string, std::string, std::string, std::string, Pattern>, size_t> indices;
  new_rows.clear();
  for (const Account& part : parts) {
    std::vector<uint32_t>& own = new_rows.emplace_back();
    if (part.basis != merged.basis || part.amount == 0) continue;
    const double share = part.amount / merged.amount;
    merged.memory += part.memory * share;
    merged.other += part.other * share;
    if (part.unseen.kernel)
      merged.unseen.kernel = merged.unseen.kernel.value_or(0) + *part.unseen.kernel * share;
    merged.unseen.unread_code += part.unseen.unread_code * share;
    merged.unseen.no_address += part.unseen.no_address * share;
    merged.unseen.lost += part.unseen.lost * share;
    for (const AccountRow& row : part.rows) {
      const auto [index, is_new] =
          indices.try_emplace({row.object, row.type, row.symbol + row.functions.front(),
                               row.source.brief(), row.pattern},
                              rows.size());
      if (is_new) rows.emplace_back(row).percent = 0;
      AccountRow& total = rows[index->second];
      total.percent += row.percent * share;
      total.bytes = std::max(total.bytes, row.bytes);
      for (const std::string& function : row.functions) add_distinct(total.functions, function);
      own.push_back(index->second);
    }
  }
  std::vector<uint32_t> order(rows.size()), places(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return rows[a].percent > rows[b].percent; });
  for (const uint32_t index : order) {
    places[index] = merged.rows.size();
    merged.rows.push_back(std::move(rows[index]));
  }
  for (std::vector<uint32_t>& own : new_rows) {
    for (uint32_t& index : own) index = places[index];
  }
  return merged;
}

}  // namespace amdmem::analysis
