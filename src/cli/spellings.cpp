#include "spellings.h"

#include <algorithm>
#include <map>

#include "amdmem/base/error.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {
namespace {

using Words = std::vector<std::string>;
using Renames = std::map<std::string, std::string>;

// perf takes any prefix of three letters or more.
bool abbreviates(const std::string& word, std::string_view verb) {
  return word.size() >= 3 && verb.starts_with(word);
}

bool takes_next_word(const Command& command, const std::string& word) {
  const std::vector<Option> options = command.options();
  return std::any_of(options.begin(), options.end(), [&](const Option& option) {
    return option.needs_value() &&
           (word == "--" + option.name || word == std::string{'-', option.letter});
  });
}

// Some letters mean one thing to `perf mem` or `perf c2c` and another to `perf record`.
Words for_command(const std::string& name, Words words, const Renames& renames) {
  words[0] = name;
  size_t at = 1;
  for (; at < words.size() && words[at].starts_with('-') && words[at] != "--"; ++at) {
    if (const auto rename = renames.find(words[at]); rename != renames.end()) {
      words[at] = rename->second;
    }
    if (takes_next_word(*find_command(name), words[at])) ++at;
  }
  // In `perf c2c record -- -a sleep 1`, what follows the dashes goes on with perf record's options.
  if (at + 1 < words.size() && words[at] == "--" && words[at + 1].starts_with('-')) {
    words.erase(words.begin() + static_cast<ptrdiff_t>(at));
  }
  return words;
}

Words translate_mem(Words words) {
  const auto verb = std::find_if(words.begin(), words.end(), [](const std::string& word) {
    return abbreviates(word, "record") || abbreviates(word, "report");
  });
  if (verb == words.end()) {
    throw UsageError("amdmem mem needs record or report", "try amdmem mem record ./program");
  }
  const bool records = abbreviates(*verb, "record");
  words.erase(verb);
  if (!records) return for_command("report", std::move(words), {{"-D", "--dump-raw-samples"}});
  return for_command("record", std::move(words),
                     {{"-p", "--phys-data"}, {"-U", "--all-user"}, {"-K", "--all-kernel"}});
}

Words translate_c2c(Words words) {
  const bool records = abbreviates(words[1], "record");
  if (records || abbreviates(words[1], "report")) words.erase(words.begin() + 1);
  if (!records) return words;
  return for_command("record", std::move(words),
                     {{"-l", "--ldlat"}, {"-u", "--all-user"}, {"-k", "--all-kernel"}});
}

}  // namespace

Words translate_perf_spelling(Words words) {
  if (words[0] == "mem") return translate_mem(std::move(words));
  if (words[0] == "c2c" && words.size() > 1) return translate_c2c(std::move(words));
  return words;
}

}  // namespace amdmem::cli
