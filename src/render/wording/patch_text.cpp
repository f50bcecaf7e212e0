#include "amdmem/render/patch_text.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "amdmem/analysis/fix.h"
#include "amdmem/base/text.h"

namespace amdmem::render {
namespace {

constexpr size_t kDiffContext = 3;

// Each with its newline, if it has one.
std::vector<std::string> whole_lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

// The old lines from `first` up to `end` become `lines`.
struct LineChange {
  size_t first = 0, end = 0;
  std::vector<std::string> lines;
};

std::vector<LineChange> line_changes(const analysis::FileEdits& file,
                                     const std::vector<std::string>& old) {
  const std::string& text = *file.text;
  const auto line_end = [&](size_t offset) {
    return std::min(text.find('\n', offset), text.size() - 1) + 1;
  };
  std::vector<LineChange> changes;
  for (auto edit = file.edits.begin(); edit != file.edits.end();) {
    const size_t start = edit->offset == 0 ? 0 : text.rfind('\n', edit->offset - 1) + 1;
    size_t copied = start, end = line_end(edit->offset);
    std::string changed;
    for (; edit != file.edits.end() && (edit->offset < end || end == text.size()); ++edit) {
      changed.append(text, copied, edit->offset - copied).append(edit->text);
      copied = edit->offset + edit->length;
      end = line_end(copied);
    }
    changed.append(text, copied, end - copied);
    LineChange change{size_t(std::count(text.begin(), text.begin() + start, '\n')), 0,
                      whole_lines(changed)};
    change.end =
        change.first + whole_lines(std::string_view(text).substr(start, end - start)).size();
    for (; change.first < change.end && !change.lines.empty() &&
           change.lines.back() == old[change.end - 1];
         --change.end)
      change.lines.pop_back();
    for (; change.first < change.end && !change.lines.empty() &&
           change.lines.front() == old[change.first];
         ++change.first)
      change.lines.erase(change.lines.begin());
    if (changes.empty() || changes.back().end != change.first) {
      changes.push_back(std::move(change));
    } else {
      changes.back().end = change.end;
      changes.back().lines.insert(changes.back().lines.end(), change.lines.begin(),
                                  change.lines.end());
    }
  }
  return changes;
}

void add_diff_line(std::string& diff, char mark, const std::string& line) {
  diff.append(1, mark).append(line);
  if (!line.ends_with('\n')) diff += "\n\\ No newline at end of file\n";
}

std::string hunks_of(const analysis::FileEdits& file) {
  const std::vector<std::string> old = whole_lines(*file.text);
  const std::vector<LineChange> changes = line_changes(file, old);
  std::string diff;
  int64_t growth = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    const size_t first = change->first - std::min(change->first, kDiffContext);
    const int64_t growth_before = growth;
    size_t next = first;
    std::string body;
    do {
      for (; next < change->first; ++next) add_diff_line(body, ' ', old[next]);
      for (; next < change->end; ++next) add_diff_line(body, '-', old[next]);
      for (const std::string& line : change->lines) add_diff_line(body, '+', line);
      growth += int64_t(change->lines.size()) - int64_t(change->end - change->first);
    } while (++change != changes.end() && change->first <= next + 2 * kDiffContext);
    for (const size_t end = std::min(next + kDiffContext, old.size()); next < end; ++next)
      add_diff_line(body, ' ', old[next]);
    diff += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, next - first,
                        first + 1 + growth_before, next - first + growth - growth_before, body);
  }
  return diff;
}

}  // namespace

std::string unified_diff(const analysis::SourceEdits& edits) {
  std::string diff;
  for (const auto& [path, file] : edits) {
    // A tab tells patch where a name with spaces ends.
    diff += fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n{2}", path,
                        path.find(' ') != path.npos ? "\t" : "", hunks_of(file));
  }
  return diff;
}

std::string patch_text(const analysis::Advice& advice) { return unified_diff(advice.patch.edits); }

std::vector<std::string> patch_lines(const analysis::Advice& advice) {
  std::vector<std::string> lines = whole_lines(patch_text(advice));
  for (std::string& line : lines)
    line = printable(absl::StrReplaceAll(line, {{"\t", "    "}, {"\r", ""}, {"\n", ""}}));
  return lines;
}

std::string refusal_text(const analysis::Refusal& refusal) {
  using Kind = analysis::Refusal::Kind;
  const std::string subject =
      refusal.subject.empty() ? "the data" : fmt::format("`{}`", refusal.subject);
  const std::string place =
      refusal.place.file.empty() ? "" : fmt::format(" ({})", refusal.place.brief());
  switch (refusal.kind) {
    case Kind::kNotFalseSharing:
      return "no change of layout would stop the line from moving";
    case Kind::kOtherLanguage:
      return "patches are for C and C++ only";
    case Kind::kNoDebugInformation:
      return "its code has no debug information; build with -g";
    case Kind::kNoHeapLog:
      return fmt::format("nothing says where {} is allocated; record with --heap", subject);
    case Kind::kNoDeclaration:
      return fmt::format("no one declaration in the debug information lays out {}", subject);
    case Kind::kTreeTooLarge:
      return fmt::format(
          "{} has too many files to search for uses; run amdmem from the top of the project",
          refusal.place.file);
    case Kind::kGenerated:
      return fmt::format("{} is generated; change what generates it", refusal.place.file);
    case Kind::kOldStandard:
      return fmt::format(
          "the allocation of {}{} can be aligned only from C11 or C++17 on; with clang, build with "
          "-std= and -grecord-command-line to show the standard",
          subject, place);
    case Kind::kNotOwnElements:
      return fmt::format(
          "the elements are of type {}, which is not yours to align, and they are not in a plain "
          "array variable; wrap each in an aligned struct",
          subject);
    case Kind::kDivisionOfWork:
      return "the cure is to divide the work differently, which is no change of layout";
    case Kind::kLibrary:
      return fmt::format("{} is a library's{}, not yours to edit", subject, place);
    case Kind::kSourceMissing:
      return fmt::format("{} cannot be read as C or C++ source, so not every use can be checked",
                         refusal.place.file);
    case Kind::kOutsideDirectory:
      return fmt::format("{} is not below the current directory; run amdmem from above it, with -i",
                         refusal.place.file);
    case Kind::kSourceChanged:
      return fmt::format(
          "{} is not declared as the debug information says{}: a macro declares it, or the source "
          "has changed since the build",
          subject, place);
    case Kind::kUnreadDeclaration:
      return fmt::format(
          "the declaration of {}{} is not plain enough to edit safely: it may involve a macro, a "
          "condition, a bit field or a base class",
          subject, place);
    case Kind::kPacked:
      return fmt::format("{} is packed{}, so something depends on its layout", subject, place);
    case Kind::kUnknownUse:
      return fmt::format("a use of {}{} may depend on its size or on where its members lie",
                         subject, place);
    case Kind::kUnknownAllocation:
      return fmt::format("the memory for {}{} is not known to grow with it and be aligned", subject,
                         place);
    case Kind::kNotJustIndexed:
      return fmt::format(
          "{} is not just an array that is indexed{}, so padding its elements could change what "
          "its uses mean",
          subject, place);
    case Kind::kTooLarge:
      return fmt::format("{} has too many elements to pad each", subject);
    case Kind::kOverlaps:
      return "its edit overlaps another; apply the rest, and record again";
    case Kind::kTooFarDown:
      break;
  }
  return "only the worst findings get one; fix those, and record again";
}

std::string language_name(const analysis::Advice& advice) {
  constexpr const char* kNames[] = {"", "c", "c++", "rust", "go", "fortran", "java", "javascript"};
  return kNames[static_cast<size_t>(advice.language)];
}

}  // namespace amdmem::render
