#include "trials/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "amdmem/analysis/fix.h"
#include "amdmem/base/text.h"
#include "amdmem/render/patch_text.h"
#include "amdmem/render/trials.h"

namespace amdmem::cli {

Change environment_change(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == 0 || equals == assignment.npos)
    throw UsageError(fmt::format("--env cannot be '{}'", assignment), "write it as NAME=VALUE");
  return {"Set " + assignment, {{assignment.substr(0, equals), assignment.substr(equals + 1)}}};
}

Change huge_pages_change() {
  const char* others = std::getenv("GLIBC_TUNABLES");
  const std::string before = others != nullptr && *others != '\0' ? std::string(others) + ":" : "";
  return {.title = "Use huge pages: GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
          .environment = {{"GLIBC_TUNABLES", before + "glibc.malloc.hugetlb=1"}},
          .needs_huge_pages = true};
}

Change one_l3_change() {
  const record::Placements cpus = record::read_placements();
  Change change{.title = "Keep to one L3 complex", .cpus = cpus.one_l3};
  if (cpus.one_l3.empty()) {
    change.futile = "This machine does not say which CPUs share an L3.";
  } else if (cpus.one_l3 == cpus.all) {
    change.futile = "The CPUs that the program may use already share one L3.";
  } else {
    change.title += ": taskset -c " + format_ranges(cpus.one_l3);
  }
  return change;
}

std::vector<Change> patch_changes(const analysis::FindingReport& report) {
  std::vector<Change> changes;
  std::set<std::string> diffs;
  for (const analysis::Finding& finding : report.findings) {
    if (analysis::remedy_for(finding) != analysis::Remedy::kOwnPatch) continue;
    const analysis::Advice& advice = *finding.contention()->advice;
    if (diffs.insert(render::patch_text(advice)).second)
      changes.push_back({.title = render::patch_title(advice),
                         .edits = advice.patch.edits,
                         .edits_root = advice.patch.root});
  }
  return changes;
}

std::vector<Change> suggested_changes(const analysis::FindingReport& report) {
  std::vector<Change> changes;
  if (std::ranges::any_of(report.findings, analysis::may_gain_from_huge_pages))
    changes.push_back(huge_pages_change());
  const auto crosses_cpus = [](const analysis::Finding& finding) {
    return finding.contention() != nullptr ||
           analysis::remedy_for(finding) == analysis::Remedy::kOneL3;
  };
  if (Change near = one_l3_change();
      near.futile.empty() && std::ranges::any_of(report.findings, crosses_cpus))
    changes.push_back(std::move(near));
  return changes;
}

bool add_change(Change& whole, const Change& part) {
  for (const auto& setting : part.environment) {
    if (std::ranges::count(whole.environment, setting.first,
                           &record::Environment::value_type::first) > 0)
      return false;
  }
  if (!analysis::merge_edits(whole.edits, part.edits)) return false;
  whole.environment.insert(whole.environment.end(), part.environment.begin(),
                           part.environment.end());
  if (!part.cpus.empty()) whole.cpus = part.cpus;
  if (!part.edits.empty()) whole.edits_root = part.edits_root;
  whole.has_users_edit |= part.has_users_edit;
  return true;
}

void write_edits(const Change& change) {
  for (const auto& [name, file] : change.edits) {
    std::string text = *file.text;
    for (auto edit = file.edits.rbegin(); edit != file.edits.rend(); ++edit)
      text.replace(edit->offset, edit->length, edit->text);
    const std::string path = change.edits_root + "/" + name;
    write_all(create_file(path).get(), bytes_of(text), path);
  }
}

std::string read_diff(const std::string& path) {
  const std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file) throw system_error("cannot read " + path, errno);
  std::ostringstream text;
  text << file.rdbuf();
  if (text.view().empty())
    throw Error(path + " holds no diff", "make one with git diff, or diff -u");
  return text.str();
}

UsersEdit::UsersEdit(const std::string& path, std::string text, Subject& subject)
    : text_(std::move(text)) {
  const Copies& copies = *subject.copies();
  const std::string file = copies.scratch() + "/edit.diff";
  write_all(create_file(file).get(), bytes_of(text_), file);
  std::optional<record::Run> first_failure;
  // git names files from its top, and diff from where it was run. A file with CRLF needs --binary.
  for (const char* direction : {"--forward", "--reverse"}) {
    for (const std::string& directory : {copies.directory(), copies.top().string()}) {
      for (const auto& [strip, mode] : {std::pair("-p1", "--force"),
                                        {"-p0", "--force"},
                                        {"-p1", "--binary"},
                                        {"-p0", "--binary"}}) {
        command_ = {
            "patch", direction, strip,      mode, "--force", "--fuzz=0", "--no-backup-if-mismatch",
            "-i",    file,      "--dry-run"};
        const record::Run run = subject.run_tool(command_, directory);
        if (!first_failure) first_failure = run;
        if (!run.succeeded()) continue;
        command_.pop_back();
        directory_ = directory;
        is_applied_already_ = command_[1] == "--reverse";
        return;
      }
    }
  }
  throw Error(fmt::format("{} does not apply: patch {}", path,
                          subject.failure_text(first_failure.value_or(record::Run()))),
              "make it against the files as they are now, with git diff or diff -u");
}

void UsersEdit::apply(Subject& subject) const {
  if (const record::Run run = subject.run_tool(command_, directory_); !run.succeeded())
    throw Error("patch " + subject.failure_text(run),
                "make the diff against the files as they are now");
}

}  // namespace amdmem::cli
