#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "amdmem/analysis/fix.h"
#include "amdmem/analysis/type_names.h"
#include "amdmem/base/text.h"
#include "amdmem/render/trials.h"

namespace amdmem::render {
namespace {

constexpr size_t kNamesInTitle = 3;

std::string edit_title(const analysis::Fix& fix) {
  std::vector<std::string> names;
  if (const auto* members = std::get_if<analysis::SeparateMembers>(&fix)) {
    const symbols::TypeLayout& type = *members->type;
    for (const std::vector<uint32_t>& group : members->groups)
      names.push_back(analysis::member_name(type.name.empty() ? members->object : type.name,
                                            type.members[group.front()].name,
                                            type.declared.language));
    return fmt::format("Part {} from {}", names.front(),
                       join_as_prose({names.begin() + 1, names.end()}, kNamesInTitle));
  }
  if (const auto* padding = std::get_if<analysis::PadElement>(&fix)) {
    const bool is_named = padding->element->is_users_struct() && !padding->element->name.empty();
    return is_named ? "Align each " + padding->element->name
                    : "Align each element of " + padding->array;
  }
  if (const auto* all = std::get_if<analysis::AlignVariables>(&fix))
    for (const auto& variable : all->variables) names.push_back(variable.name);
  if (const auto* all = std::get_if<analysis::AlignBlocks>(&fix))
    for (const auto& block : all->blocks)
      names.push_back("the block from " + block.allocated_at.brief());
  return "Align " + join_as_prose(names, kNamesInTitle);
}

std::string shell_word(const std::string& word) {
  const bool is_plain = std::ranges::all_of(word, [](char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view("_-+=/.,:@%").find(letter) != std::string::npos;
  });
  return is_plain && !word.empty() ? word
                                   : "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

}  // namespace

std::string patch_title(const analysis::Advice& advice) {
  std::vector<std::string> titles;
  for (const analysis::Fix& fix : advice.fixes) titles.push_back(edit_title(fix));
  return join(titles, "; ");
}

std::string try_command(const analysis::FindingReport& report, const analysis::Finding& finding) {
  constexpr const char* kOptions[] = {"--build BUILD_COMMAND",
                                      "--build BUILD_COMMAND --diff YOUR_EDIT", "--huge-pages",
                                      "--one-l3"};
  std::vector<std::string> words;
  for (const std::string& word : report.command) words.push_back(shell_word(word));
  return fmt::format("amdmem try {} -- {}",
                     kOptions[static_cast<size_t>(analysis::remedy_for(finding))],
                     words.empty() ? "COMMAND" : join(words, " "));
}

}  // namespace amdmem::render
