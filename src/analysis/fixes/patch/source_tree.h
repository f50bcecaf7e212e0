#pragma once

#include <filesystem>
#include <map>

#include "amdmem/symbols/declarations.h"
#include "analysis/fixes/patch/source_file.h"

namespace amdmem::analysis::patch {

// The program's source on disk, each file read once.
class SourceTree {
 public:
  // The files that can name a declaration.
  struct Scope {
    std::vector<const SourceFile*> files;
    bool is_complete = true;
  };

  // Patches are relative to `root`, and stay below it.
  explicit SourceTree(const std::filesystem::path& root);

  // These refuse unless the file is there, and is the user's C or C++.
  const SourceFile& file_at(const symbols::SourceLine& place);
  const SourceFile& file_of(const symbols::Declaration& declared);
  [[nodiscard]] std::string relative_path(const std::string& path) const;

  Scope scope_of(const symbols::Declaration& declared);

 private:
  const SourceFile* find(const std::string& path);

  std::filesystem::path root_;
  std::map<std::string, std::unique_ptr<SourceFile>> files_;
};

}  // namespace amdmem::analysis::patch
