#include "analysis/fixes/patch/source_tree.h"

#include <algorithm>
#include <set>

#include "amdmem/base/file.h"
#include "amdmem/base/text.h"

namespace amdmem::analysis::patch {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = 8 << 20, kMaxFilesInScope = 400;

// Debug information from anyone must not get a private file quoted.
bool is_named_like_source(std::string_view path) {
  static const auto kEndings =
      split(".c .cc .cpp .cxx .c++ .C .h .hh .hpp .hxx .h++ .H .inc .inl .ipp .tcc", ' ');
  return std::any_of(kEndings.begin(), kEndings.end(),
                     [&](std::string_view ending) { return path.ends_with(ending); });
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored);
}

// Empty for any other directive.
std::string_view included_name(std::string_view directive) {
  directive.remove_prefix(std::min(directive.find_first_not_of("# \t"), directive.size()));
  const size_t open = directive.find_first_of("\"<");
  if (!directive.starts_with("include") || open == directive.npos) return "";
  return directive.substr(open + 1, directive.find_first_of("\">", open + 1) - open - 1);
}

}  // namespace

SourceTree::SourceTree(const fs::path& root) : root_(resolved(root)) {}

const SourceFile* SourceTree::find(const std::string& path) {
  if (!is_named_like_source(path)) return nullptr;
  // A relative path, as -ffile-prefix-map leaves, is taken from the root.
  const auto [known, is_new] = files_.try_emplace(resolved(root_ / path).string());
  if (is_new && is_named_like_source(known->first)) {
    if (auto text = read_file(known->first, kLargestFile))
      known->second = std::make_unique<SourceFile>(known->first, std::move(*text));
  }
  return known->second.get();
}

std::string SourceTree::relative_path(const std::string& path) const {
  std::string relative = fs::path(path).lexically_relative(root_).string();
  if (relative.empty() || relative.starts_with("../") || printable(relative) != relative)
    refuse(Refusal::Kind::kOutsideDirectory, "", {path});
  return relative;
}

const SourceFile& SourceTree::file_at(const symbols::SourceLine& place) {
  if (place.file.empty()) refuse(Refusal::Kind::kNoDeclaration);
  const SourceFile* file = find(place.file);
  if (file == nullptr) refuse(Refusal::Kind::kSourceMissing, "", place);
  (void)relative_path(file->path());
  if (!file->is_balanced()) refuse(Refusal::Kind::kUnreadDeclaration, "", place);
  return *file;
}

const SourceFile& SourceTree::file_of(const symbols::Declaration& declared) {
  if (declared.is_library) refuse(Refusal::Kind::kLibrary, declared.name, declared.source);
  if (!declared.build) refuse(Refusal::Kind::kNoDeclaration, declared.name);
  return file_at(declared.source);
}

SourceTree::Scope SourceTree::scope_of(const symbols::Declaration& declared) {
  Scope scope;
  const auto add = [&](const SourceFile* file) {
    if (file == nullptr || std::count(scope.files.begin(), scope.files.end(), file) > 0) return;
    scope.files.push_back(file);
    scope.is_complete = scope.is_complete && file->is_balanced();
  };
  add(&file_of(declared));
  std::set<fs::path> folders{root_, root_ / "include"};
  for (const std::string& path : declared.build->files)
    folders.insert(fs::path(path).parent_path());
  if (scope.files.front()->is_header() || declared.is_external) {
    const std::vector<std::string>& units = *declared.build->units;
    if (units.size() > kMaxFilesInScope) return {scope.files, false};
    for (const std::string& path : units) {
      const SourceFile* unit = find(path);
      add(unit);
      // Those of the C library's start-up code, and of other libraries, lie elsewhere.
      if (unit == nullptr && (path.empty() || path.starts_with(root_.string())))
        scope.is_complete = false;
    }
    for (const std::string& path : declared.build->files) add(find(path));
  }
  std::set<fs::path> tried;
  for (size_t next = 0; next < scope.files.size(); ++next) {
    if (scope.files.size() > kMaxFilesInScope) return {scope.files, false};
    const SourceFile& file = *scope.files[next];
    for (const size_t directive : file.directives()) {
      const std::string_view name = included_name(file[directive].text);
      if (!is_named_like_source(name)) continue;
      add(find((fs::path(file.path()).parent_path() / name).string()));
      if (!tried.emplace(name).second) continue;
      for (const fs::path& folder : folders) add(find((folder / name).string()));
    }
  }
  return scope;
}

}  // namespace amdmem::analysis::patch
