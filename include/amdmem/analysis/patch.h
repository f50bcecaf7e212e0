#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "amdmem/symbols/data_layout.h"

// A fix as edits of C or C++ source. Nothing here writes a file.
namespace amdmem::analysis {

struct FindingReport;

struct SourceEdit {
  size_t offset = 0, length = 0;  // of the bytes that `text` replaces
  std::string text;

  auto operator<=>(const SourceEdit&) const = default;
};

struct FileEdits {
  std::shared_ptr<const std::string> text;  // as it is now
  std::set<SourceEdit> edits;               // none overlaps another
};

// By path, relative to the root of a patch.
using SourceEdits = std::map<std::string, FileEdits>;

// Adds `more` unless one of its edits touches a different one that is there.
bool merge_edits(SourceEdits& edits, const SourceEdits& more);

// Why there is no patch.
struct Refusal {
  enum class Kind {
    kNotFalseSharing,
    kOtherLanguage,
    kNoDebugInformation,
    kNoHeapLog,
    kNoDeclaration,
    kDivisionOfWork,
    kLibrary,
    kSourceMissing,
    kOutsideDirectory,
    kTreeTooLarge,
    kGenerated,
    kSourceChanged,  // or a macro declares it
    kUnreadDeclaration,
    kPacked,
    kUnknownUse,
    kUnknownAllocation,
    kOldStandard,
    kNotOwnElements,
    kNotJustIndexed,
    kTooLarge,
    kOverlaps,
    kTooFarDown,
  };

  Kind kind = Kind::kNoDeclaration;
  std::string subject;  // a type, a member or a variable; may be empty
  symbols::SourceLine place;
};

// All of a finding's fixes, or none and the reason.
struct Patch {
  SourceEdits edits;
  Refusal refusal{Refusal::Kind::kTooFarDown};  // if there are no edits
  std::string root;  // where it applies: the current directory, unless the source is elsewhere
};

// The patches of all findings as one.
struct ReportPatch {
  SourceEdits edits;
  std::map<size_t, Refusal> refusals;  // by finding
  std::string root;
};
ReportPatch combine_patches(const FindingReport& report);

}  // namespace amdmem::analysis
