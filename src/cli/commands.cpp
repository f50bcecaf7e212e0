#include "command_groups.h"

namespace amdmem::cli {

const std::vector<Command>& commands() {
  static const std::vector<Command> all = [] {
    std::vector<Command> joined;
    for (auto* group : {locality_commands, recording_commands, sharing_commands, report_commands,
                        tool_commands}) {
      for (Command& command : group()) joined.push_back(std::move(command));
    }
    return joined;
  }();
  return all;
}

std::vector<Option> Command::options() const {
  const std::unique_ptr<Arguments> arguments = action.blank_arguments();
  std::vector<Option> declared;
  for (const Field* field : arguments->fields) declared.push_back(field->option);
  return declared;
}

const Command* find_command(std::string_view name) {
  for (const Command& command : commands()) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

}  // namespace amdmem::cli
