#include <unistd.h>

#include <new>

#include "amdmem/base/error.h"
#include "amdmem/cli/command.h"
#include "amdmem/symbols/open_binaries.h"
#include "help.h"
#include "spellings.h"
#include "stderr_diagnostics.h"
#include "version.h"

namespace amdmem::cli {
namespace {

bool is_help_flag(const std::string& word) { return word == "-h" || word == "--help"; }

const Command& command_named(const std::string& name) {
  const Command* command = find_command(name);
  if (command == nullptr) {
    throw UsageError(fmt::format("there is no command '{}'", name), "see amdmem --help");
  }
  return *command;
}

int dispatch(const std::vector<std::string>& command_line, Console& console) {
  if (command_line.size() < 2) throw UsageError("no command given", "see amdmem --help");
  std::vector<std::string> words(command_line.begin() + 1, command_line.end());
  if (words[0] == "--version" || words[0] == "version") {
    console.out.write("amdmem " AMDMEM_VERSION "\n");
    return kSuccess;
  }
  if (words[0] == "help" || is_help_flag(words[0])) {
    words.size() > 1 ? print_help(command_named(words[1]), console.out)
                     : print_overview(console.out);
    return kSuccess;
  }
  words = translate_perf_spelling(std::move(words));
  const Command& command = command_named(words[0]);
  words.erase(words.begin());

  const std::unique_ptr<Arguments> arguments = parse_arguments(command, words);
  if (arguments->wants_help) {
    print_help(command, console.out);
    return kSuccess;
  }
  arguments->command_line = command_line;
  return command.action.run(*arguments, console);
}

}  // namespace

int run(const std::vector<std::string>& command_line) {
  StderrDiagnostics diagnostics;
  Output out(STDOUT_FILENO, "the output");
  Console console{out, diagnostics};
  const auto fail = [&](const Error& error, int status) {
    diagnostics.print_line("amdmem: error: ", error.what());
    diagnostics.print_line("  fix: ", error.remedy());
    return status;
  };
  try {
    const int status = dispatch(command_line, console);
    symbols::check_binaries_unchanged();
    out.flush();
    return status;
  } catch (const UsageError& error) {
    return fail(error, kBadUsage);
  } catch (const Error& error) {
    return fail(error, kFailure);
  } catch (const std::bad_alloc&) {
    return fail(system_error("cannot go on", ENOMEM), kFailure);
  } catch (const std::exception& error) {
    return fail(Error(error.what(), "report this as a bug in amdmem"), kFailure);
  }
}

}  // namespace amdmem::cli
