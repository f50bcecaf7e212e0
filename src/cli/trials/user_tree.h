#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "amdmem/record/runner.h"

namespace amdmem::cli {

// The project around the current directory, as far as a build needs it. Nothing here writes to it.
struct UserTree {
  std::filesystem::path top;                   // of the git work tree, else the current directory
  std::filesystem::path here;                  // the current directory, from `top`
  std::vector<std::filesystem::path> entries;  // from `top`; a folder comes before what is in it
};

// Leaves out build folders and the folders that git ignores, but for the paths among `arguments`.
// Throws Error if it is too large to copy.
UserTree find_user_tree(record::Runner& runner, const std::vector<std::string>& arguments);

bool lies_within(const std::filesystem::path& folder, const std::filesystem::path& path);

}  // namespace amdmem::cli
