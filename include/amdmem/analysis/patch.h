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

// By path, relative to the current directory.
using SourceEdits = std::map<std::string, FileEdits>;

// Why no edit is surely safe, or of any use.
struct Refusal {
  enum class Kind {
    kNotFalseSharing,
    kOtherLanguage,
    kNoDeclaration,
    kDivisionOfWork,
    kLibrary,
    kSourceMissing,
    kOutsideDirectory,
    kSourceChanged,  // or a macro declares it
    kUnreadDeclaration,
    kPacked,
    kLayoutMatters,
    kUnknownAllocation,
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
};

// The patches of all findings as one.
struct ReportPatch {
  SourceEdits edits;
  std::map<size_t, Refusal> refusals;  // by finding
};
ReportPatch combine_patches(const FindingReport& report);

}  // namespace amdmem::analysis
