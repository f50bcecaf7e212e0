#include "render/wording/loops/loop_text.h"

#include "amdmem/base/text.h"

namespace amdmem::render {

std::string size_text(uint64_t bytes) {
  constexpr const char* kUnits[] = {"B", "KB", "MB", "GB", "TB"};
  auto amount = double(bytes);
  size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < std::size(kUnits); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit > 0 && amount < 9.95 ? 1 : 0, kUnits[unit]);
}

std::string_view level_name(analysis::CacheLevel level) {
  constexpr std::string_view kNames[] = {"L1", "L2", "L3", "RAM"};
  return kNames[static_cast<size_t>(level)];
}

std::string LoopWords::title(std::string_view start) const {
  const analysis::FindingData& named = finding.data;
  const std::string& subject = named.object.empty() ? named.type : named.object;
  return fmt::format("{} {}{}", start, subject.empty() ? "unnamed memory" : subject,
                     named.object.empty() || named.type.empty() ? "" : " (" + named.type + ")");
}

std::string LoopWords::data() const {
  if (finding.data.object.find(", ") != std::string::npos)
    return "each of `" + finding.data.object + "`";
  return !finding.data.object.empty() ? "`" + finding.data.object + "`"
         : !finding.data.type.empty() ? "`" + finding.data.type + "` objects"
                                      : "its data";
}

std::string LoopWords::fields() const {
  std::vector<std::string> quoted;
  for (const std::string& field : finding.data.fields) quoted.push_back("`" + field + "`");
  return join_as_prose(quoted);
}

std::string LoopWords::levels(const analysis::LevelChange& levels) {
  const std::string now =
      fmt::format(" {} {}.",
                  levels.is_measured ? "Many of its loads were served by"
                                     : "By the cache model, many of its lines come from",
                  level_name(levels.now));
  return levels.after >= levels.now ? now
                                    : fmt::format("{} After the change, they would come from {}.",
                                                  now, level_name(levels.after));
}

AdviceCard locality_card(const analysis::Finding& finding, uint32_t line_size) {
  return std::visit(
      [&]<class Kind>(const Kind& problem) {
        if constexpr (std::is_same_v<Kind, analysis::Contention>) {
          return AdviceCard{};
        } else {
          return card_of(problem, {finding, line_size});
        }
      },
      finding.problem);
}

}  // namespace amdmem::render
