// Writes a man page for amdmem and for each of its commands into the current directory.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "amdmem/base/file.h"
#include "amdmem/base/text.h"
#include "help.h"

namespace amdmem::cli {
namespace {

constexpr const char* kRevised = "2026-12-25";
constexpr size_t kSourceWidth = 72;

using Entries = std::vector<std::pair<std::string, std::string>>;

std::string escaped(std::string_view text) {
  const std::string line = absl::StrReplaceAll(
      std::string(text),
      {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}});
  return line.starts_with('.') ? "\\&" + line : line;
}

class Page {
 public:
  Page(const std::string& name, std::string_view summary)
      : path_(name + ".1"), file_(create_file(path_)), out_(file_.get(), path_) {
    out_.print(
        ".\\\" Made by scripts/generate from the option tables.\n.TH {} 1 {} amdmem \"amdmem "
        "manual\"\n.nh\n.ad l\n",
        absl::AsciiStrToUpper(name), kRevised);
    section("NAME");
    paragraphs(fmt::format("{} - {}", name, summary));
  }

  void section(std::string_view title) { out_.print(".SH {}\n", title); }

  void synopsis(std::string_view command, std::string_view rest) {
    section("SYNOPSIS");
    out_.print(".B {}\n{}\n", command, escaped(rest));
  }

  void paragraphs(std::string_view text) {
    const char* separator = "";
    for (const std::string_view paragraph : split(text, '\n')) {
      out_.write(std::exchange(separator, ".PP\n"));
      std::string line;
      for (const std::string_view word : split(paragraph, ' ')) {
        if (!line.empty() && line.size() + escaped(word).size() >= kSourceWidth)
          out_.print("{}\n", std::exchange(line, ""));
        line += (line.empty() ? "" : " ") + escaped(word);
      }
      out_.print("{}\n", line);
    }
  }

  void list(std::string_view title, const Entries& entries) {
    section(title);
    for (const auto& [term, text] : entries) {
      out_.print(".TP\n\\fB{}\\fR\n", escaped(term));
      paragraphs(text);
    }
  }

  void examples(const std::vector<Example>& examples) {
    section("EXAMPLES");
    out_.write(".nf\n");
    for (const Example& example : examples) {
      out_.print("{}# {}\n\\fB{}\\fR\n", &example == examples.data() ? "" : ".sp\n",
                 escaped(example.purpose), escaped(example.command));
    }
    out_.write(".fi\n");
  }

  void finish(const std::vector<std::string>& see_also) {
    section("SEE ALSO");
    for (const std::string& page : see_also)
      out_.print(".BR {} (1){}\n", escaped(page), &page == &see_also.back() ? "" : ",");
    out_.flush();
  }

 private:
  std::string path_;
  FileDescriptor file_;
  Output out_;
};

void write_command_page(const Command& command) {
  Page page("amdmem-" + command.name, command.summary);
  page.synopsis("amdmem " + command.name,
                command.operands.empty() ? "[OPTIONS]" : "[OPTIONS] " + command.operands);
  page.section("DESCRIPTION");
  page.paragraphs(command.description);
  Entries options;
  for (const Option& option : command.options())
    options.emplace_back(option_synopsis(option), option_description(option));
  options.emplace_back("-h, --help", "show a summary of this page");
  page.list("OPTIONS", options);
  page.examples(command.examples);
  page.finish({"amdmem"});
}

void write_overview_page() {
  Page page("amdmem", "sample loads and stores, and find the cache lines that threads fight over");
  page.synopsis("amdmem", "COMMAND [OPTIONS]");
  page.section("DESCRIPTION");
  page.paragraphs(
      "amdmem does the work of perf mem and perf c2c, and goes on to name the variables and fields "
      "behind each "
      "contended cache line and to say what to change. It samples with AMD IBS where that is "
      "available, and with a "
      "timer on any other x86-64 machine. It reads and writes perf.data files.\n"
      "perf's two-word spellings work too: mem record, mem report, c2c record and c2c report. "
      "Results go to "
      "standard output, progress and warnings to standard error. amdmem --version prints the "
      "version.");
  Entries entries;
  std::vector<std::string> pages;
  for (const Command& command : commands()) {
    entries.emplace_back(command.name, command.summary);
    pages.push_back("amdmem-" + command.name);
  }
  page.list("COMMANDS", entries);
  page.list(
      "ENVIRONMENT",
      {{"DEBUGINFOD_URLS",
        "Servers to ask for missing debug information. Without it, amdmem never uses the network."},
       {"NO_COLOR", "Turns colour off."},
       {"PAGER", "The program that shows text on a terminal (default: less)."},
       {"PERF_BUILDID_DIR", "perf's cache of binaries (default: ~/.debug)."},
       {"TMPDIR", "Where scratch files go (default: /var/tmp)."}});
  page.list(
      "EXIT STATUS",
      {{"0", "Success. record and stat pass on the status of the workload."},
       {"1", "Failure."},
       {"2", "Bad usage."},
       {"3", "A --fail-on gate tripped."},
       {"4", "A --fail-on gate could not decide, since the recording cannot support a verdict."}});
  page.examples({{"run a program and list its contended cache lines", "amdmem c2c -- ./program"},
                 {"see what this machine can sample", "amdmem doctor"}});
  std::sort(pages.begin(), pages.end());
  pages.insert(pages.end(), {"perf-c2c", "perf-mem"});
  page.finish(pages);
}

}  // namespace
}  // namespace amdmem::cli

int main() {
  amdmem::cli::write_overview_page();
  for (const amdmem::cli::Command& command : amdmem::cli::commands())
    amdmem::cli::write_command_page(command);
}
