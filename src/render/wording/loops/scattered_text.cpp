#include "render/wording/loops/loop_text.h"

namespace amdmem::render {
namespace {

using analysis::Container;
using analysis::Structure;

std::string_view container_text(Container container, std::string_view otherwise) {
  constexpr std::string_view kTexts[] = {"",
                                         "a `std::unordered_map` or `unordered_set`",
                                         "a `std::map` or `set`",
                                         "a `std::list` or `forward_list`",
                                         "a `HashMap` or `HashSet`",
                                         "a `LinkedList`",
                                         "a map"};
  return container == Container::kNone ? otherwise : kTexts[static_cast<size_t>(container)];
}

std::string title_of(std::string_view start, Container container, const LoopWords& words) {
  const analysis::FindingData& data = words.finding.data;
  if (container == Container::kNone || !data.object.empty() || !data.type.empty())
    return words.title(start);
  std::string title = fmt::format("{} {}", start, container_text(container, ""));
  std::erase(title, '`');
  return title;
}

std::string scatter_text(uint64_t span, const analysis::LevelChange& levels) {
  return fmt::format("The addresses are scattered{}.{}",
                     span > 0 ? " over about " + size_text(span) : "", LoopWords::levels(levels));
}

std::string_view hash_table_advice(Container container) {
  if (container == Container::kStdUnorderedMap) {
    return "Use a table with open addressing in its place, such as `absl::flat_hash_map` or "
           "`boost::unordered_flat_map`. It keeps the entries in one array, so a lookup misses "
           "once, but an insertion may move them.";
  }
  if (container != Container::kNone) {
    return "It keeps its entries in arrays already, so shrink the keys and values, or use a plain "
           "array where the keys are small numbers.";
  }
  return "Look up several keys at once: hash them all, prefetch their buckets, and then probe. "
         "Keep "
         "a part of each hash in the bucket, or use open addressing, so that a lookup does not "
         "visit other keys' entries.";
}

std::string_view chain_advice(const analysis::PointerChasing& chain) {
  switch (chain.container) {
    case Container::kStdMap:
      return "Use a B-tree in its place, such as `absl::btree_map`; a sorted `std::vector` if it "
             "seldom changes; or `absl::flat_hash_map` if the order does not matter. All may move "
             "their entries.";
    case Container::kStdList:
      return "Use `std::vector` or `std::deque` in its place, which store the elements "
             "contiguously.";
    case Container::kRustLinkedList:
      return "Use `Vec` or `VecDeque` in its place, which store the elements contiguously.";
    case Container::kStdUnorderedMap:
      return "Use a table that keeps its entries in one array in its place, such as "
             "`absl::flat_hash_map` or `boost::unordered_flat_map`.";
    default:
      break;
  }
  if (chain.structure == Structure::kSkipList) {
    return "Keep the first bytes of each key in the node beside its links, and prefetch the node "
           "after the next. Start a search from where the last one ended if keys come nearly in "
           "order. A B-tree, with many keys in each node, misses far less.";
  }
  if (chain.structure == Structure::kTree) {
    return "Put many keys in each node, as a B-tree does, so that a search visits fewer. Or run "
           "several searches at once, and prefetch the next node of each.";
  }
  return "Store the nodes contiguously, in the order that they are visited. Or walk several chains "
         "at once, and prefetch the next node of each.";
}

}  // namespace

AdviceCard card_of(const analysis::RandomAccess& random, const LoopWords& words) {
  AdviceCard card{title_of("Random access to", random.container, words)};
  card.evidence = scatter_text(random.span, random.levels);
  if (random.structure == Structure::kSortedArray) {
    card.summary = fmt::format("A binary search in {} waits for a miss at each of its last steps.",
                               words.data());
    card.advice =
        "Run several searches at once, and prefetch the next probe of each. Or lay the keys out "
        "for "
        "searching: breadth first (Eytzinger order) or as a B-tree, or behind a small index that "
        "narrows the range.";
  } else if (random.structure == Structure::kHashTable) {
    const std::string_view table = container_text(random.container, "a hash table");
    card.summary = fmt::format(
        "Lookups in {} miss the cache at the bucket, and at each entry that they visit.",
        words.finding.data.object.empty() ? std::string(table)
                                          : fmt::format("{}, {},", words.data(), table));
    card.advice = hash_table_advice(random.container);
  } else {
    card.summary = fmt::format(
        "Loads go to scattered places in {}, which no prefetcher can foresee.", words.data());
    card.advice = random.overlaps_already
                      ? "The CPU overlaps these misses already, so a prefetch gains little. Shrink "
                        "the entries, or sort each batch of indices by the part of the table that "
                        "they fall in."
                      : "Work out the addresses of a batch first, or 8 to 16 steps ahead, and "
                        "prefetch them. Smaller entries would miss less.";
  }
  if (random.wants_huge_pages)
    card.advice += " Huge pages, if it is not on them yet, would save the page walks.";
  return card;
}

AdviceCard card_of(const analysis::ScatteredObjects& objects, const LoopWords& words) {
  const analysis::FindingData& data = words.finding.data;
  const std::string type = data.type.empty() ? "T" : data.type;
  const symbols::Language language = words.finding.code.language;
  const std::string array = language == symbols::Language::kGo     ? "a `[]" + type + "`"
                            : language == symbols::Language::kRust ? "a `Vec<" + type + ">`"
                            : language == symbols::Language::kCpp  ? "a `std::vector<" + type + ">`"
                                                                   : "one array";
  return {
      words.title("Scattered objects in"),
      fmt::format(
          "A loop reads the pointers of {} in order, but the {} that they lead to are scattered.",
          data.object.empty() ? "an array" : words.data(),
          data.type.empty() ? "objects" : "`" + data.type + "` objects"),
      scatter_text(objects.span, objects.levels),
      fmt::format("Store the objects by value, in {}. If they must stay where they are, allocate "
                  "them in the order of the walk, or sort the pointers by address.",
                  objects.are_polymorphic
                      ? "an array for each derived class, or one of `std::variant`"
                      : array)};
}

AdviceCard card_of(const analysis::PointerChasing& chain, const LoopWords& words) {
  const analysis::FindingData& data = words.finding.data;
  const std::string_view structure =
      container_text(chain.container, chain.structure == Structure::kSkipList ? "a skip list"
                                      : chain.structure == Structure::kTree   ? "a tree"
                                                                              : "");
  const std::string links =
      data.fields.empty() ? "a chain of pointers or indices"
                          : fmt::format("{} from one `{}` to the next", words.fields(), data.type);
  return {
      title_of("Pointer chasing in", chain.container, words),
      fmt::format("A loop follows {}{}{}, and must wait for each load to learn the next address.",
                  links, structure.empty() ? "" : " in ", structure),
      scatter_text(chain.span, chain.levels), std::string(chain_advice(chain))};
}

}  // namespace amdmem::render
