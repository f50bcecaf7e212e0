#pragma once

#include <filesystem>
#include <map>

#include "amdmem/symbols/declarations.h"
#include "analysis/fixes/patch/source_file.h"

namespace amdmem::analysis::patch {

// The program's source on disk, each file read once, and made tokens only if it has to be.
class SourceTree {
 public:
  // Every file that can name a declaration.
  struct Scope {
    std::vector<std::string> paths;
    bool has_c = false, has_cpp = false;  // among its units
    std::map<std::string, std::vector<Site>, std::less<>> mentions;
  };

  // From the current directory, or from the top of the project that has both it and `source`.
  explicit SourceTree(const std::string& source);
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  // These refuse unless the file is there, and is the user's to edit.
  const SourceFile& file_at(const symbols::SourceLine& place);
  const SourceFile& file_of(const symbols::Declaration& declared);
  // Refuses unless all of it can be read.
  Scope scope_of(const symbols::Declaration& declared);
  // Those in the bodies of macros too.
  const std::vector<Site>& mentions(Scope& scope, std::string_view word);

 private:
  struct Text {
    std::optional<std::string> bytes;
    std::unique_ptr<SourceFile> tokens;
    std::map<size_t, std::unique_ptr<SourceFile>> macros;  // by directive
  };

  Text& text_of(const std::string& path);
  const SourceFile& tokens_of(const std::string& path);
  // The files below the root, by their last name.
  const std::multimap<std::string, std::string>& listing();
  // Where a file that the compiler named is now; empty if nowhere.
  std::string locate(const std::string& path);
  std::vector<std::string> included_by(const std::string& path, const symbols::Build& build);

  std::filesystem::path root_;
  std::map<std::string, Text> texts_;
  std::optional<std::multimap<std::string, std::string>> listing_;
};

}  // namespace amdmem::analysis::patch
