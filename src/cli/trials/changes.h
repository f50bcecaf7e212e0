#pragma once

#include "amdmem/analysis/patch.h"
#include "trials/subject.h"

namespace amdmem::cli {

// Something to try. Several can be made one.
struct Change {
  std::string title;
  record::Environment environment;
  std::vector<uint32_t> cpus;
  bool needs_huge_pages = false;
  analysis::SourceEdits edits;  // amdmem's own
  std::string edits_root;
  bool has_users_edit = false;
  std::string futile;  // why it could change nothing here, if so
};

// "NAME=VALUE". Throws UsageError.
Change environment_change(const std::string& assignment);
Change huge_pages_change();
Change one_l3_change();
// The patches of the findings, each once.
std::vector<Change> patch_changes(const analysis::FindingReport& report);
// Those that need no build, and that the findings give a reason to try.
std::vector<Change> suggested_changes(const analysis::FindingReport& report);
// False, with `whole` as it was, if the two conflict.
bool add_change(Change& whole, const Change& part);

// In the copy in use.
void write_edits(const Change& change);

// A diff of the user's.
class UsersEdit {
 public:
  // Finds how it applies to the copy in use. Throws Error if it does not.
  UsersEdit(const std::string& path, std::string text, Subject& subject);

  [[nodiscard]] const std::string& text() const { return text_; }
  // Then it is the unchanged side that must be patched, in reverse.
  [[nodiscard]] bool is_applied_already() const { return is_applied_already_; }
  // To the copy in use, or in reverse.
  void apply(Subject& subject) const;

 private:
  std::string text_, directory_;
  std::vector<std::string> command_;
  bool is_applied_already_ = false;
};

// "-" is standard input. Throws Error.
std::string read_diff(const std::string& path);

}  // namespace amdmem::cli
