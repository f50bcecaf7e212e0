// Makes calls of malloc and calloc give whole lines.

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "amdmem/base/bytes.h"
#include "amdmem/base/text.h"
#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis::patch {
namespace {

constexpr const char* kZeroingAllocator = R"(#include <stdlib.h>
#include <string.h>

/* As calloc, in whole cache lines. */
static void *calloc_lines(size_t count, size_t size) {
  if (size != 0 && count > ((size_t)-1 - @LINE) / size) return NULL;
  size_t bytes = (count * size + @LINE - 1) / @LINE * @LINE;
  void *block = aligned_alloc(@LINE, bytes);
  return block ? memset(block, 0, bytes) : NULL;
}

)";

bool has_factor_sizeof(const SourceFile& file, size_t open, std::string_view type) {
  for (size_t at = open + 1; at < file[open].partner; at = file[at].partner + 1) {
    const size_t name = at + 2 + (file[at + 2] == "struct");
    if (file[at] == "sizeof" && file[at + 1] == "(" && file[name] == type && file[name + 1] == ")")
      return true;
  }
  return false;
}

// The one call on the block's line; 0 if there is none.
size_t allocator_call(const SourceFile& file, const HeapBlock& block) {
  size_t found = 0;
  for (const char* name : {"malloc", "calloc"}) {
    for (const size_t at : file.occurrences(name)) {
      if (file[at].line != block.allocated_at.line || file[at + 1] != "(" ||
          file[at - 1].is_any({".", "->"}))
        continue;
      if (found != 0 || file.directive_with(name) != 0)
        refuse(Refusal::Kind::kUnknownAllocation, "", block.allocated_at);
      found = at;
    }
  }
  return found;
}

}  // namespace

// Before the definition that first needs it, and that definition's comment.
void Editor::add_zeroing_allocator(const SourceFile& file, size_t use) {
  size_t top = file.occurrences("calloc").front();
  while (file[top].parent != 0) top = file[top].parent;
  const size_t first = statement_start(file, top);
  int conditions = 0;
  for (const size_t directive : file.directives()) {
    const std::string_view text = file[directive].text,
                           word =
                               text.substr(std::min(text.find_first_not_of("# \t"), text.size()));
    if (directive < first) conditions += word.starts_with("if") - word.starts_with("endif");
  }
  const std::string& text = *file.text();
  size_t offset = first == 1 ? file.line_start(first) : text.find('\n', file[first - 1].end()) + 1;
  if (file.is_header() || conditions != 0 || offset > file[first].offset ||
      !file.occurrences("calloc_lines").empty() ||
      (first > 1 && text.substr(file[first - 1].end(), offset - file[first - 1].end()).find("/*") !=
                        std::string::npos))
    refuse(Refusal::Kind::kUnknownAllocation, "", file.place(use));
  if (text.compare(offset, file.newline().size(), file.newline()) == 0)
    offset += file.newline().size();
  edit(file, offset, 0,
       absl::StrReplaceAll(kZeroingAllocator,
                           {{"@LINE", std::to_string(advice_.line_size)}, {"\n", file.newline()}}));
}

void Editor::align_allocation(Site call, std::string_view type, int standard) {
  const SourceFile& file = sources_.file_at(call.file->place(call.index));
  // Where the compiler does not say, its default is recent enough.
  if (standard != 0 && standard < 2011)
    refuse(Refusal::Kind::kOldStandard, type, file.place(call.index));
  const size_t open = call.index + 1, close = file[open].partner;
  const size_t start =
      file[call.index - (file[call.index - 1] == "::" && file[call.index - 2] == "std" ? 2 : 0)]
          .offset;
  const uint32_t line = advice_.line_size;
  if (file[call.index] == "calloc") {
    add_zeroing_allocator(file, call.index);
    return edit(file, start, file[call.index].end() - start, "calloc_lines");
  }
  // aligned_alloc wants a multiple of the alignment.
  std::string size = file.spelling(open + 1, close);
  if (const auto bytes = size.starts_with('0') ? std::nullopt : parse_unsigned(size)) {
    size = std::to_string(round_up(*bytes, line));
  } else if (!is_product(file, open + 1)) {
    size = fmt::format("(({0}) + {1}) / {2} * {2}", size, line - 1, line);
  } else if (type.empty() || !has_factor_sizeof(file, open, type)) {
    size = fmt::format("({0} + {1}) / {2} * {2}", size, line - 1, line);
  }
  edit(file, start, file[close].end() - start, fmt::format("aligned_alloc({}, {})", line, size));
}

void Editor::operator()(const AlignBlocks& fix) {
  for (const HeapBlock& block : fix.blocks) {
    if (block.allocated_at.file.empty()) refuse(Refusal::Kind::kNoDeclaration);
    const SourceFile& file = sources_.file_at(block.allocated_at);
    if (const size_t call = allocator_call(file, block)) {
      align_allocation({&file, call}, "", advice_.standard);
    } else if (block.type && block.type->is_users_struct()) {
      pad_struct(*block.type);
    } else {
      refuse(Refusal::Kind::kUnknownAllocation, "", block.allocated_at);
    }
  }
}

}  // namespace amdmem::analysis::patch
