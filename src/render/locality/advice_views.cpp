#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/account.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/trials.h"
#include "render/sharing/finding_json.h"
#include "render/wording/wording.h"

namespace amdmem::render {

void print_advice(const analysis::FindingReport& report, const Style& style, Output& out) {
  const AccountTable account = account_table(report);
  print_paragraph("", 0, account.summary, style, out);
  if (!account.rows.empty()) out.write("\n");
  print_account_rows(account, style, out);
  out.print("\n{}.\n", findings_heading(report));
  for (const analysis::Note& note : report.notes)
    print_paragraph("", 0, note_text(note), style, out);
  if (report.findings.empty())
    print_no_finding(report, "Found nothing worth changing in the accesses that were seen.", style,
                     out);
  for (size_t index = 0; index < report.findings.size(); ++index) {
    print_finding(report, index, style, out);
    out.print("   Try:  {}\n", printable(try_command(report, report.findings[index])));
  }
}

void print_advice_json(const analysis::FindingReport& report, Output& out) {
  Json findings = Json::array();
  for (const analysis::Finding& finding : report.findings) {
    findings.push_back(finding_json(report, finding));
    findings.back()["try"] = try_command(report, finding);
  }
  print_json({{"schema", 1},
              {"source", report.source},
              {"notes", notes_json(report)},
              {"account", account_json(report)},
              {"findings", std::move(findings)}},
             out);
}

}  // namespace amdmem::render
