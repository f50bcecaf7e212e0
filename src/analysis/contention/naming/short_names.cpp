#include <algorithm>
#include <cctype>

#include "amdmem/analysis/type_names.h"

namespace amdmem::analysis {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// "<a::Lock as b::Raw>::lock" gives "a::Lock::lock".
std::string without_trait(const std::string& name) {
  if (!name.starts_with('<')) return name;
  size_t as = std::string::npos;
  for (size_t at = 0, depth = 0; at < name.size(); ++at) {
    if (depth == 1 && name.compare(at, 4, " as ") == 0) as = at;
    depth += name[at] == '<';
    if (name[at] == '>' && name[at - 1] != '-' && --depth == 0)
      return name.substr(1, std::min(as, at) - 1) + name.substr(at + 1);
  }
  return name;
}

// Modules are in lower case, and `use` spares a person from writing them before a type.
std::string without_modules(const std::string& name) {
  std::string brief;
  size_t path_start = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool starts_word = at == 0 || !is_word_letter(name[at - 1]);
    if (starts_word && std::isupper(static_cast<unsigned char>(name[at])) != 0 &&
        std::none_of(brief.begin() + ptrdiff_t(path_start), brief.end(),
                     [](unsigned char letter) { return std::isupper(letter) != 0; }) &&
        brief.compare(path_start, 1, ":") != 0) {
      brief.resize(path_start);
    }
    brief += name[at];
    if (!is_word_letter(name[at]) && name[at] != ':') path_start = brief.size();
  }
  return brief;
}

// "github.com/x/cache.(*Shard).Get" gives "cache.(*Shard).Get".
std::string without_import_paths(const std::string& name) {
  std::string brief;
  size_t path_start = 0;
  for (const char letter : name) {
    brief += letter;
    if (letter == '/') brief.resize(path_start);
    if (!is_word_letter(letter) && letter != '.' && letter != '-') path_start = brief.size();
  }
  return brief;
}

}  // namespace

std::string short_name(const std::string& name, symbols::Language language) {
  return language == symbols::Language::kRust ? without_modules(without_trait(name))
         : language == symbols::Language::kGo ? without_import_paths(name)
                                              : name;
}

}  // namespace amdmem::analysis
