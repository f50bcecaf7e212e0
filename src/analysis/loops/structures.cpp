#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

struct LibraryCode {
  std::string_view name;  // the start of a function's, or of a node's type's
  Structure structure;
  Container container;
};

constexpr LibraryCode kLibraryCode[] = {
    {"std::_Hashtable", Structure::kHashTable, Container::kStdUnorderedMap},
    {"std::__detail::_Hash", Structure::kHashTable, Container::kStdUnorderedMap},
    {"std::__1::__hash_table", Structure::kHashTable, Container::kStdUnorderedMap},
    {"std::__detail::_Node_iterator", Structure::kList, Container::kStdUnorderedMap},
    {"std::_Rb_tree", Structure::kTree, Container::kStdMap},
    {"std::__1::__tree", Structure::kTree, Container::kStdMap},
    {"std::_List_", Structure::kList, Container::kStdList},
    {"std::__detail::_List_node", Structure::kList, Container::kStdList},
    {"std::__cxx11::list<", Structure::kList, Container::kStdList},
    {"std::_Fwd_list_", Structure::kList, Container::kStdList},
    {"std::__1::__list_", Structure::kList, Container::kStdList},
    {"std::__lower_bound", Structure::kSortedArray, Container::kNone},
    {"std::__upper_bound", Structure::kSortedArray, Container::kNone},
    {"hashbrown::", Structure::kHashTable, Container::kRustHashMap},
    {"alloc::collections::linked_list", Structure::kList, Container::kRustLinkedList},
    {"runtime.mapaccess", Structure::kHashTable, Container::kGoMap},
    {"runtime.mapassign", Structure::kHashTable, Container::kGoMap},
};

const LibraryCode* library_code_at(symbols::Place code, const LoopFacts& facts) {
  symbols::Symbolizer& symbolizer = facts.symbolizer;
  std::vector<symbols::SourceFrame> frames = symbolizer.source_frames(code);
  if (const auto symbol = frames.empty() ? symbolizer.symbol_at(code) : std::nullopt)
    frames.push_back({symbolizer.perf_name(*symbol)});
  frames.insert(frames.begin(), {facts.namer.name(code).type});
  // The outermost tells most: a hash table's lookup uses the code of its nodes.
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    for (const LibraryCode& known : kLibraryCode) {
      if (frame->function.starts_with(known.name)) return &known;
    }
  }
  return nullptr;
}

// A compiler may unroll a skip list's loop over its levels, into walks along each of an array of
// links.
bool has_a_loop_for_each_level(const LoopRow& row) {
  constexpr size_t kLeastLevels = 3;
  std::set<uint64_t> loops, offsets;
  for (const HotAccess* access : row.accesses) {
    if (!access->loop || access->loop->links.empty()) continue;
    loops.insert(access->loop->loop);
    offsets.insert(row.function->follow(access->loop->links.front())->displacement);
  }
  return loops.size() >= kLeastLevels && offsets.size() >= kLeastLevels;
}

// A tree's node has links at several offsets, or picks one of an array of them.
Structure chain_structure(const LoopRow& row, const x86::LoopAccess& access,
                          const LoopFacts& facts) {
  const HotFunction& function = *row.function;
  if (access.descends_levels || has_a_loop_for_each_level(row)) return Structure::kSkipList;
  const std::optional<x86::LoopAccess> first = function.follow(access.links.front());
  std::set<int64_t> offsets;
  for (const auto& sibling : first->siblings) {
    if (std::count(access.links.begin(), access.links.end(), sibling.instruction) != 0)
      offsets.insert(sibling.distance);
  }
  std::set<std::string> members;
  for (const uint64_t link : access.links) {
    FindingData data;
    name_member(facts.namer.name({function.start.mapping, link}), data);
    members.insert(data.fields.begin(), data.fields.end());
  }
  return offsets.size() > 1 || members.size() > 1 || access.picks_link ? Structure::kTree
                                                                       : Structure::kList;
}

const LoopRow* row_of_chain(const LoopRow& row, const x86::LoopAccess& chain,
                            const LoopFacts& facts) {
  for (const LoopRow& other : facts.rows) {
    if (other.function == row.function && other.loop() != nullptr &&
        other.walk.pattern == Pattern::kChained && other.loop()->loop == chain.loop)
      return &other;
  }
  return nullptr;
}

// A search often leaves it to a function of its own to compare each node's key.
const LoopRow* chain_that_calls(const LoopRow& row, const LoopFacts& facts) {
  for (const LoopRow& other : facts.rows) {
    if (other.walk.pattern != Pattern::kChained || !other.loop()->has_calls) continue;
    const std::vector<uint64_t> callees = other.function->loops->callees(other.loop()->loop);
    if (std::count(callees.begin(), callees.end(), row.function->start.address) != 0) return &other;
  }
  return nullptr;
}

// An iterator's index may be kept where the code does not show it stepping.
bool goes_one_way(const HotFunction& function, uint64_t instruction, const LoopFacts& facts) {
  return std::any_of(function.accesses.begin(), function.accesses.end(), [&](const HotAccess& one) {
    return one.code.address == instruction &&
           drift_of_row({&function, {&one}}, facts.caches.line_size()) == Drift::kOneWay;
  });
}

// Follows the pointers back from an access, to the array or the chain that they came from.
Shape shape_in_code(const LoopRow& row, const LoopFacts& facts) {
  using enum x86::LoopAccess::Motion;
  constexpr int kMostLoads = 3;
  Shape shape;
  std::optional<x86::LoopAccess> access = row.lead().loop;
  uint64_t instruction = row.lead().code.address;
  for (int loads = 0; access && loads <= kMostLoads; ++loads) {
    if (access->motion == kChained && !shape.structure) {
      shape.structure = chain_structure(row, *access, facts);
      shape.chain = loads == 0 ? &row : row_of_chain(row, *access, facts);
    } else if (access->is_hashed && loads > 0 &&
               shape.structure.value_or(Structure::kList) == Structure::kList) {
      return {.structure = Structure::kHashTable, .table = instruction};
    } else if (shape.structure) {
      // On to where the chain starts.
    } else if (loads > 0 && access->motion == kStepped && access->loop == row.loop()->loop) {
      return {.pointers = instruction};
    } else if (loads > 0 && access->is_indexed && goes_one_way(*row.function, instruction, facts)) {
      return {.pointers = instruction};
    } else if (access->is_indexed) {
      return {.structure = Structure::kArray, .table = instruction};
    }
    instruction = access->pointer_load;
    access = row.function->follow(instruction);
  }
  return shape;
}

}  // namespace

Shape shape_of(const LoopRow& row, const LoopFacts& facts) {
  if (row.walk.steps && row.walk.steps->halves) return {Structure::kSortedArray};
  Shape shape = shape_in_code(row, facts);
  std::vector<uint64_t> code{row.lead().code.address};
  if (row.loop() != nullptr)
    code.insert(code.end(), row.loop()->links.begin(), row.loop()->links.end());
  if (shape.structure == Structure::kList && row.loop()->pointer_load != 0)
    code.push_back(row.loop()->pointer_load);
  for (const uint64_t instruction : code) {
    if (const auto* known = library_code_at({row.function->start.mapping, instruction}, facts)) {
      shape.structure = known->structure;
      shape.container = known->container;
      return shape;
    }
  }
  if (shape.structure || shape.pointers != 0) return shape;
  if (const LoopRow* chain = chain_that_calls(row, facts); chain != nullptr && chain != &row) {
    shape = shape_in_code(*chain, facts);
    if (shape.structure != Structure::kHashTable) return shape;
  }
  // A variable of many elements is an array, wherever the index comes from.
  return row.data.size > 0 ? Shape{Structure::kArray} : Shape{};
}

}  // namespace amdmem::analysis
