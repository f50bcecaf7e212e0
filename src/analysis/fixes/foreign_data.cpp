#include "analysis/fixes/foreign_data.h"

#include <sys/mman.h>

#include <algorithm>
#include <set>

#include "amdmem/analysis/session.h"
#include "amdmem/base/text.h"
#include "analysis/contention/judge/thresholds.h"
#include "analysis/fixes/known_data.h"

namespace amdmem::analysis {
namespace {

constexpr size_t kMostCallsListed = 3;

bool is_data_of(const KnownData& known, const DataObject& object) {
  return (object.kind == DataObject::Kind::kVariable && lists(known.data, object.name)) ||
         lists(known.data, object.type.name);
}

bool is_code_of(const KnownData& known, const NamedInstruction& code) {
  return lists(known.code, code.symbol.substr(0, code.symbol.rfind("()"))) ||
         lists(known.code, code.function) || lists(known.code, code.callee) ||
         lists(known.code, code.dso);
}

// A library's code also works on the program's data, as `free` does on a block, so any real use by
// other code makes the data the program's.
bool is_only_used_by_libraries(const CacheLine& line) {
  uint64_t own = 0, all = 0;
  for (const LineOffset& offset : line.offsets) {
    if (!offset.contended) continue;
    for (const CodeSite& site : offset.code) {
      all += site.counts.accesses() + 1;
      own += site.instruction->is_library ? 0 : site.counts.accesses() + 1;
    }
  }
  return double(own) < threshold::kMinorShare * double(all);
}

template <class Test>
bool any_code(const CacheLine& line, Test test) {
  return std::any_of(line.offsets.begin(), line.offsets.end(), [&](const LineOffset& offset) {
    return offset.contended && std::any_of(offset.code.begin(), offset.code.end(),
                                           [&](const CodeSite& site) { return test(site); });
  });
}

template <class Test>
bool all_offsets(const CacheLine& line, Test test) {
  return std::all_of(line.offsets.begin(), line.offsets.end(),
                     [&](const LineOffset& offset) { return !offset.contended || test(offset); });
}

// Generated Java code that only stores single bytes, above any heap with compressed pointers.
bool is_card_table(const CacheLine& line) {
  constexpr int kCompressedHeapBits = 40;
  return line.address >> kCompressedHeapBits != 0 && line.region.kind == Region::Kind::kAnonymous &&
         all_offsets(line, [&](const LineOffset& offset) {
           return offset.size == 1 && offset.counts.loads == 0 && offset.fields.empty() &&
                  offset.code.front().instruction->language == symbols::Language::kJava;
         });
}

const KnownData* known_data_on(const CacheLine& line) {
  if (!any_code(line, [](const CodeSite&) { return true; })) return nullptr;
  if (is_card_table(line)) return &card_table();
  const bool is_left_to_libraries = !line.library.empty() || is_only_used_by_libraries(line);
  // A runtime's locks are all alike, and only their users tell them apart. So code goes first.
  for (const KnownData& known : known_data()) {
    if (is_left_to_libraries &&
        any_code(line, [&](const CodeSite& site) { return is_code_of(known, *site.instruction); }))
      return &known;
  }
  for (const KnownData& known : known_data()) {
    if (all_offsets(line,
                    [&](const auto& one) { return is_data_of(known, line.objects[one.object]); }))
      return &known;
  }
  return line.library.empty() ? nullptr : &other_library_data();
}

}  // namespace

std::optional<ForeignData> foreign_data_on(const CacheLine& line) {
  ForeignData foreign{known_data_on(line), line.library};
  if (foreign.known == nullptr) return std::nullopt;
  std::vector<const CodeSite*> sites;
  for (const LineOffset& offset : line.offsets) {
    for (const CodeSite& site : offset.code) {
      if (offset.contended && !site.instruction->callee.empty()) sites.push_back(&site);
    }
  }
  std::stable_sort(sites.begin(), sites.end(), [](const CodeSite* a, const CodeSite* b) {
    return a->counts.accesses() > b->counts.accesses();
  });
  for (const CodeSite* site : sites) {
    const UserCall call{site->instruction->function, site->instruction->callee,
                        site->instruction->source};
    if (foreign.calls.size() < kMostCallsListed &&
        std::count(foreign.calls.begin(), foreign.calls.end(), call) == 0)
      foreign.calls.push_back(call);
  }
  foreign.calls_were_sampled = !foreign.calls.empty();
  return foreign;
}

void add_calls_from_code(ForeignData& foreign, Session& session) {
  if (foreign.calls_were_sampled || foreign.known->entry_points.empty()) return;
  symbols::Symbolizer& symbolizer = session.symbolizer();
  std::set<symbols::ObjectId> seen;
  for (const symbols::Mapping& mapping : session.spaces().mappings()) {
    if (mapping.kind != symbols::MappingKind::kFile || (mapping.prot & PROT_EXEC) == 0 ||
        !seen.insert(mapping.object).second || symbolizer.is_runtime({&mapping, mapping.start}))
      continue;
    for (const std::string_view callee : split(foreign.known->entry_points, ' ')) {
      for (const symbols::Place& place : symbolizer.calls_to(mapping, callee)) {
        const auto frame = symbolizer.user_frame(std::span(&place, 1));
        const UserCall call{frame ? frame->function : "", std::string(callee),
                            frame ? frame->source : symbols::SourceLine()};
        if (std::count(foreign.calls.begin(), foreign.calls.end(), call) == 0)
          foreign.calls.push_back(call);
        if (foreign.calls.size() > kMostCallsListed || call.function.empty())
          return foreign.calls.clear();
      }
    }
  }
}

}  // namespace amdmem::analysis
