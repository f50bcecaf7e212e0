#include <algorithm>
#include <map>

#include "amdmem/render/export.h"

namespace amdmem::render {

void write_folded(const analysis::StackProfile& profile, bool by_weight, Output& out) {
  const auto as_frame = [](std::string name) {
    std::replace(name.begin(), name.end(), ';', ':');
    return name;
  };
  std::vector<std::string> names;
  for (const analysis::StackProfile::Frame& frame : profile.frames) {
    const std::string& object = profile.objects[frame.object].name;
    const std::string unknown = object.starts_with('[') ? object : "[" + object + "]";
    names.push_back(as_frame(frame.function.empty() ? unknown : frame.function));
  }
  std::map<std::string, uint64_t> counts;
  for (const analysis::StackProfile::Stack& stack : profile.stacks) {
    std::string line = as_frame(profile.tags[stack.tags].comm);
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      line.append(";").append(names[*frame]);
    }
    counts[line] += by_weight ? stack.weight : stack.ticks;
  }
  for (const auto& [line, count] : counts) out.print("{} {}\n", line, count);
}

}  // namespace amdmem::render
