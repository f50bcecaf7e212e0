#include "trials/copies.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "amdmem/base/error.h"

namespace amdmem::cli {
namespace {

namespace fs = std::filesystem;

// Makefiles, scripts and what `configure` writes are smaller.
constexpr uint64_t kLargestRedirected = 4 << 20;

bool is_in_a_name(char letter) {
  return absl::ascii_isalnum(letter) || letter == '_' || letter == '-' || letter == '.';
}

std::string with_folder_replaced(std::string text, const std::string& folder,
                                 const std::string& by) {
  for (size_t at = 0; (at = text.find(folder, at)) != text.npos; ++at) {
    const std::string_view before(text.data(), at);
    const bool starts_path =
        before.empty() || before.ends_with("-I") || before.ends_with("-L") ||
        !(is_in_a_name(before.back()) || before.ends_with(')') || before.ends_with('}'));
    if (!starts_path || is_in_a_name(text[at + folder.size()])) continue;
    text.replace(at, folder.size(), by);
    at += by.size() - 1;
  }
  return text;
}

bool is_compiled(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF" || start == "!<ar" || start == "BC\xc0\xde";
}

bool is_patchable(const fs::path& file) {
  const std::string ending = file.extension();
  return std::ranges::count(std::array{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"}, ending) >
         0;
}

bool have_same_bytes(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  if (fs::file_size(a, missing) != fs::file_size(b, missing)) return false;
  std::ifstream first(a, std::ios::binary), second(b, std::ios::binary);
  using Letters = std::istreambuf_iterator<char>;
  return std::equal(Letters(first), Letters(), Letters(second), Letters());
}

}  // namespace

Copies::Copies(UserTree tree)
    : tree_(std::move(tree)),
      snapshot_(fs::path(scratch_.path()) / "snapshot"),
      top_(fs::path(scratch_.path()) / "in-use" / tree_.top.filename()) {
  fs::create_directory(top_.parent_path());
  fill(tree_.top, snapshot_);
}

std::string Copies::redirected(std::string text) const {
  // The shell's name for the current directory may go through a link.
  std::error_code ignored;
  if (const char* typed = std::getenv("PWD");
      typed != nullptr && *typed == '/' && fs::equivalent(typed, tree_.top / tree_.here, ignored))
    text = with_folder_replaced(std::move(text), typed, fs::current_path());
  return with_folder_replaced(std::move(text), tree_.top, top_);
}

std::string Copies::as_the_users(std::string text) const {
  return with_folder_replaced(std::move(text), top_, tree_.top);
}

fs::path Copies::link_target(const fs::path& link) const {
  std::error_code dangling;
  const fs::path target =
      fs::weakly_canonical(link.parent_path() / fs::read_symlink(link), dangling);
  return lies_within(tree_.top, target) ? target.lexically_relative(link.parent_path()) : target;
}

void Copies::fill(const fs::path& from, const fs::path& to) const {
  // What is compiled looks older than all else, so make builds it anew even where it does not know
  // of a header. The rest is of one age, so that nothing else is remade.
  const auto recently = fs::file_time_type::clock::now() - std::chrono::seconds(10);
  const bool is_original = from == tree_.top;
  try {
    fs::create_directory(to);
    for (const fs::path& entry : tree_.entries) {
      if (record::stop_signal() != 0) return;
      const fs::path source = from / entry, copy = to / entry;
      const fs::file_status status = fs::symlink_status(source);
      if (fs::is_directory(status)) fs::create_directory(copy);
      if (fs::is_symlink(status))
        fs::create_symlink(is_original ? link_target(source) : fs::read_symlink(source), copy);
      // The build will say so, if it needs a file that this user cannot read.
      if (!fs::is_regular_file(status) || !open_regular_file(source)) continue;
      const auto text = is_original && !is_patchable(entry) ? read_file(source, kLargestRedirected)
                                                            : std::nullopt;
      if (text && text->find('\0') == text->npos) {
        write_all(create_file(copy).get(), bytes_of(redirected(*text)), copy.string());
      } else {
        fs::copy_file(source, copy);
      }
      fs::permissions(copy, (status.permissions() & fs::perms::all) | fs::perms::owner_read |
                                fs::perms::owner_write);
      fs::last_write_time(copy, recently - std::chrono::hours(is_compiled(copy) ? 1 : 0));
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot copy {}: {}", error.path1().string(), error.code().message()),
                "set TMPDIR to a folder with room for three copies of the project");
  }
}

fs::path Copies::parked(size_t copy) const {
  return fs::path(scratch_.path()) / std::to_string(copy);
}

void Copies::park() {
  if (const auto copy = std::exchange(in_use_, std::nullopt)) fs::rename(top_, parked(*copy));
}

size_t Copies::add() {
  fill(snapshot_, parked(count_));
  use(count_);
  return count_++;
}

void Copies::use(size_t copy) {
  park();
  fs::rename(parked(copy), top_);
  in_use_ = copy;
}

void Copies::remove(size_t copy) {
  if (in_use_ == copy) park();
  remove_tree(parked(copy));
}

std::optional<std::vector<std::string>> Copies::files_unlike(size_t other) const {
  for (const fs::path& entry : tree_.entries) {
    if (!fs::exists(fs::symlink_status(top_ / entry)) &&
        fs::exists(fs::symlink_status(parked(other) / entry)))
      return std::nullopt;
  }
  std::vector<std::string> files;
  for (const fs::directory_entry& file :
       fs::recursive_directory_iterator(top_, fs::directory_options::skip_permission_denied)) {
    if (fs::is_regular_file(file.symlink_status()) &&
        !have_same_bytes(file, parked(other) / file.path().lexically_relative(top_)))
      files.push_back(file.path());
  }
  return files;
}

}  // namespace amdmem::cli
