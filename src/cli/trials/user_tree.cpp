#include "trials/user_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"

namespace amdmem::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntriesCopied = 100'000;
constexpr uint64_t kMostBytesCopied = 1 << 30;
// A small ignored file may be a configuration; a large one is a product.
constexpr uint64_t kLargestIgnoredFile = 16 << 20;
constexpr double kGitSeconds = 10;

Error too_large_to_copy(const fs::path& top) {
  return Error(fmt::format("{} is too large to copy: it has over {} files or {} GiB", top.string(),
                           kMostEntriesCopied, kMostBytesCopied >> 30),
               "run amdmem try in the project's own folder, and have git ignore its large data");
}

bool has_entry(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

bool is_build_folder(const fs::path& folder) {
  return (has_entry(folder, "CMakeCache.txt") && !has_entry(folder, "CMakeLists.txt")) ||
         has_entry(folder, "meson-private") || has_entry(folder, "CACHEDIR.TAG");
}

// None if git is missing, or does not know the folder.
std::set<fs::path> ignored_by_git(record::Runner& runner, const fs::path& top) {
  record::Run listing;
  try {
    listing = runner.run({.command = {"git", "--no-optional-locks", "ls-files", "-z", "--others",
                                      "--ignored", "--exclude-standard", "--directory"},
                          .limit_seconds = kGitSeconds,
                          .directory = top,
                          .takes_input = false});
  } catch (const Error&) {
    return {};
  }
  if (listing.end == record::Run::End::kOutOfTime) throw too_large_to_copy(top);
  std::set<fs::path> paths;
  for (const std::string_view name : split(listing.output, '\0'))
    paths.insert(top / name.substr(0, name.size() - name.ends_with('/')));
  return paths;
}

}  // namespace

bool lies_within(const fs::path& folder, const fs::path& path) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

UserTree find_user_tree(record::Runner& runner, const std::vector<std::string>& arguments) {
  const fs::path current = fs::current_path();
  if (is_build_folder(current)) {
    throw Error(
        "this is a build folder, whose paths lead back to the original sources",
        "run amdmem try from the top of the sources, with a --build that configures too, such "
        "as 'cmake -B build && cmake --build build'");
  }
  fs::path top = current;
  while (top.has_relative_path() && !has_entry(top, ".git")) top = top.parent_path();
  std::set<fs::path> ignored;
  if (has_entry(top, ".git")) ignored = ignored_by_git(runner, top);
  // A folder that a repository ignores is a project of its own.
  if (!has_entry(top, ".git") ||
      std::ranges::any_of(ignored, [&](auto& one) { return lies_within(one, current); })) {
    top = current;
    ignored.clear();
  }
  std::vector<fs::path> named;
  for (const std::string& word : arguments) {
    std::error_code missing;
    const fs::path path =
        fs::canonical(word.substr(word.starts_with('-') ? word.find('=') + 1 : 0), missing);
    if (!missing && !lies_within(path, current)) named.push_back(path);
  }

  UserTree tree{top, current.lexically_relative(top)};
  uint64_t bytes = 0;
  for (fs::recursive_directory_iterator at(top, fs::directory_options::skip_permission_denied), end;
       at != end; ++at) {
    const fs::path& path = at->path();
    std::error_code gone;
    const fs::file_status status = at->symlink_status(gone);
    const uint64_t size = fs::is_regular_file(status) ? at->file_size(gone) : 0;
    const bool is_folder = at->is_directory(gone),
               is_in_ignored = ignored.contains(path.parent_path());
    if (is_in_ignored) ignored.insert(path);
    const bool is_named = std::ranges::any_of(
        named, [&](auto& one) { return lies_within(one, path) || lies_within(path, one); });
    const bool is_product =
        path.filename().string().starts_with("perf.data") ||
        (ignored.contains(path) && (is_folder || is_in_ignored || size > kLargestIgnoredFile));
    if (path.filename() == ".git" || (is_folder && is_build_folder(path)) ||
        (is_product && !is_named) || fs::is_other(status) || !fs::exists(status)) {
      at.disable_recursion_pending();
      continue;
    }
    tree.entries.push_back(path.lexically_relative(top));
    bytes += size;
    if (tree.entries.size() > kMostEntriesCopied || bytes > kMostBytesCopied)
      throw too_large_to_copy(top);
  }
  return tree;
}

}  // namespace amdmem::cli
