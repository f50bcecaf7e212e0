#pragma once

#include <optional>

#include "amdmem/base/file.h"
#include "trials/user_tree.h"

namespace amdmem::cli {

// Copies of the user's tree, in a scratch folder that goes when this does. The one in use is always
// at the same path, so that no build or run can tell them apart by where they are.
class Copies {
 public:
  // Takes a snapshot, so that later edits of the tree reach no copy. Throws Error.
  explicit Copies(UserTree tree);

  // A fresh one, which is then in use. They count from 0.
  size_t add();
  void use(size_t copy);
  void remove(size_t copy);

  [[nodiscard]] const std::string& scratch() const { return scratch_.path(); }
  // Of the copy in use.
  [[nodiscard]] const std::filesystem::path& top() const { return top_; }
  [[nodiscard]] std::string directory() const { return canonical(top_ / tree_.here); }
  // With each path into the user's tree leading into the copy instead, and the reverse.
  [[nodiscard]] std::string redirected(std::string text) const;
  [[nodiscard]] std::string as_the_users(std::string text) const;

  // The files of the copy in use that another lacks, or has otherwise; none if it has lost a file.
  [[nodiscard]] std::optional<std::vector<std::string>> files_unlike(size_t other) const;

 private:
  [[nodiscard]] std::filesystem::path parked(size_t copy) const;
  void park();
  void fill(const std::filesystem::path& from, const std::filesystem::path& to) const;
  [[nodiscard]] std::filesystem::path link_target(const std::filesystem::path& link) const;

  UserTree tree_;
  ScratchDirectory scratch_;
  std::filesystem::path snapshot_, top_;
  size_t count_ = 0;
  std::optional<size_t> in_use_;
};

}  // namespace amdmem::cli
