#pragma once

#include "amdmem/render/sharing.h"

namespace amdmem::render {

inline constexpr size_t kShortSymbolWidth = 40;

std::string findings_heading(const analysis::FindingReport& report);
// "7", "7,9", "7-12"; a count where the list would be long.
std::string threads_text(const std::vector<uint32_t>& tids);
// Cut to kShortSymbolWidth unless the layout wants it whole.
std::string symbol_text(const std::string& name, const SharingLayout& layout);
// Wraps `text`, made printable, under a label that is `indent` columns wide.
void print_paragraph(std::string_view label, size_t indent, std::string_view text,
                     const Style& style, Output& out);
// Its title and sentences, and its patch if it has one.
void print_finding(const analysis::FindingReport& report, size_t index, const Style& style,
                   Output& out);
// `all_clear`, unless the recording cannot support that.
void print_no_finding(const analysis::FindingReport& report, std::string_view all_clear,
                      const Style& style, Output& out);
// The finding's diff under a label, if it has one.
void print_patch(const analysis::Advice& advice, size_t indent, const Style& style, Output& out);

}  // namespace amdmem::render
