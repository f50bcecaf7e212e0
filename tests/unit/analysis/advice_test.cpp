#include "analysis/fixes/advice.h"

#include "amdmem/analysis/fix.h"
#include "analysis/contention/judge/parting.h"
#include "analysis/contention/naming/labels.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

using symbols::TypeLayout;
using Groups = std::vector<std::vector<uint32_t>>;
using Ids = std::vector<uint32_t>;

const SharedLayout kLong = std::make_shared<TypeLayout>(TypeLayout{.name = "long", .size = 8});

// A line that holds one variable of eight-byte parts.
class LineOfParts {
 public:
  static LineOfParts of_struct(bool is_library = false) {
    TypeLayout type{TypeLayout::Kind::kStruct, "Parts", 64};
    type.declared = {.language = symbols::Language::kCpp, .is_library = is_library};
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"})
      type.members.push_back({name, "long", 8 * type.members.size(), 8});
    return LineOfParts(std::move(type));
  }

  static LineOfParts of_array(uint64_t count) {
    return LineOfParts({.kind = TypeLayout::Kind::kArray,
                        .name = "long[]",
                        .size = 8 * count,
                        .element = kLong,
                        .count = count});
  }

  // The next part, with the threads that write it and those that only read it.
  LineOfParts& then(const Ids& writers, const Ids& readers = {}, const std::string& type = "long") {
    const uint32_t index = line.offsets.size();
    LineOffset& offset = line.offsets.emplace_back(LineOffset{.offset = 8 * index, .size = 8});
    offset.field = offset.label = std::string(1, char('a' + index));
    offset.fields = {{.path = offset.field, .type = type, .offset = offset.offset, .size = 8}};
    offset.route = std::make_shared<symbols::Route>(symbols::Route{type_, kLong, {{type_, index}}});
    std::set_union(writers.begin(), writers.end(), readers.begin(), readers.end(),
                   std::back_inserter(offset.tids));
    offset.writers = writers;
    offset.contended = true;
    offset.counts.loads = 100;
    offset.code = {{.instruction = std::make_shared<NamedInstruction>(),
                    .tids = offset.tids,
                    .counts = offset.counts}};
    return *this;
  }

  [[nodiscard]] Advice advice(Verdict verdict = Verdict::kFalseSharing) const {
    Moment moment;
    for (const LineOffset& offset : line.offsets) {
      for (const uint32_t tid : offset.tids) {
        const bool writes = std::count(offset.writers.begin(), offset.writers.end(), tid) > 0;
        // What another thread writes is looked at only now and then.
        const double weight = writes || offset.writers.empty() ? 100 : 20;
        moment.push_back({{offset.offset, offset.offset + 8}, tid, writes, weight});
      }
    }
    CacheLine judged = line;
    for (const auto& [a, b] : best_parting({moment}).rivals)
      judged.rivals.emplace_back(a.start / 8, b.start / 8);
    const std::vector<const CacheLine*> lines{&judged};
    return advise(verdict, lines, 64);
  }

  template <class Kind>
  [[nodiscard]] Kind only_fix(Verdict verdict = Verdict::kFalseSharing) const {
    const std::vector<Fix> fixes = advice(verdict).fixes;
    REQUIRE(fixes.size() == 1);
    REQUIRE(std::holds_alternative<Kind>(fixes.front()));
    return std::get<Kind>(fixes.front());
  }

  CacheLine line;

 private:
  explicit LineOfParts(TypeLayout type) : type_(std::make_shared<TypeLayout>(std::move(type))) {
    line.objects = {{.kind = DataObject::Kind::kVariable, .name = "parts"}};
  }

  SharedLayout type_;
};

TEST_CASE("members are grouped by who uses them, in as few lines as will do") {
  const auto fix = LineOfParts::of_struct()
                       .then({}, {1, 2})
                       .then({1})
                       .then({2})
                       .then({1})
                       .then({2})
                       .only_fix<SeparateMembers>();
  CHECK(fix.groups == Groups{{0}, {1, 3}, {2, 4}});
  CHECK(fix.line_starts == Ids{1, 2, 3, 4});
  CHECK(fix.gains_by_moving());
}

TEST_CASE("an index that the other side reads moves anyway, so a private copy may stay") {
  const auto fix = LineOfParts::of_struct()
                       .then({}, {1, 2})
                       .then({1}, {2})
                       .then({1})
                       .then({2}, {1})
                       .then({2})
                       .only_fix<SeparateMembers>(Verdict::kMixed);
  CHECK(fix.line_starts == Ids{1, 3});
  CHECK_FALSE(fix.gains_by_moving());
}

TEST_CASE("a lock stays with its data") {
  const auto fix = LineOfParts::of_struct()
                       .then({1, 2}, {}, "std::mutex")
                       .then({1, 2})
                       .then({}, {1, 2})
                       .then({3})
                       .only_fix<SeparateMembers>(Verdict::kMixed);
  CHECK(fix.line_starts.back() == 3);
  CHECK(fix.line_starts.front() > 1);
}

TEST_CASE("a library's struct is replaced, not edited") {
  const auto fix = LineOfParts::of_struct(true).then({1}).then({2}).only_fix<ReplaceLibraryType>();
  CHECK(fix.holder == "parts");
  CHECK(fix.parts == std::vector<std::string>{"a", "b"});
}

TEST_CASE("a slot for each thread is padded, and many for each are a division of work") {
  CHECK(LineOfParts::of_array(4).then({1}).then({2}).then({3}).only_fix<PadElement>().count == 4);
  LineOfParts dealt = LineOfParts::of_array(1000), blocks = dealt;
  for (uint32_t index = 0; index < 8; ++index) {
    dealt.then({1 + index % 2});
    blocks.then({1 + index / 4});
  }
  CHECK(dealt.only_fix<DivideWork>().is_interleaved);
  CHECK_FALSE(blocks.only_fix<DivideWork>().is_interleaved);
}

TEST_CASE("true sharing gets no change of layout") {
  const Advice advice = LineOfParts::of_struct().then({1}, {2}).advice(Verdict::kTrueSharing);
  CHECK(advice.fixes.empty());
  CHECK(advice.truly_shared == ShardOrBatch{ShardOrBatch::Kind::kOneWriter, {"Parts::a"}});
}

TEST_CASE("threads that spin on what they write are not told to shard it") {
  LineOfParts barrier = LineOfParts::of_struct().then({1, 2});
  CHECK(barrier.advice(Verdict::kTrueSharing).truly_shared.kind == ShardOrBatch::Kind::kWaiting);
  barrier.line.offsets[0].code[0].writes = true;
  CHECK(barrier.advice(Verdict::kTrueSharing).truly_shared.kind ==
        ShardOrBatch::Kind::kSeveralWriters);
}

TEST_CASE("nameless code of libc is a lock's only beside a lock function") {
  CacheLine line = LineOfParts::of_struct().then({1, 2}).then({1, 2}).line;
  const auto cause = [&](const std::string& symbol) {
    for (LineOffset& offset : line.offsets) {
      offset.fields.clear();
      offset.code.front().instruction = std::make_shared<NamedInstruction>(
          NamedInstruction{0, offset.offset == 0 ? symbol : "", "libc.so.6"});
    }
    mark_lock_code(line);
    return is_lock_word(line.offsets.back());
  };
  CHECK_FALSE(cause(""));
  CHECK(cause("pthread_mutex_lock"));
}

TEST_CASE("indices are dropped in each language's notation") {
  CHECK(without_indices("pool.slots[3][1].hits") == "pool.slots.hits");
  CHECK(without_indices("grid(-1,2)%cells(3)") == "grid%cells");
  CHECK(without_indices("[app::Slot; 4]") == "app::Slot");
  CHECK(without_indices("worker()::calls") == "worker()::calls");
}

}  // namespace
}  // namespace amdmem::analysis
