#include "support/catch.h"
#include "symbols/inference/pointer_targets.h"

namespace amdmem::symbols {
namespace {

// struct Slot { long done, failed; };  struct Pool { long size; Slot slots[4]; };
struct PoolTypes {
  TypeTable table;
  TypeNode number = scalar();
  const TypeNode* slot =
      table.compose("Slot", 16, {{"done", &number, 0, 8}, {"failed", &number, 8, 8}});
  const TypeNode* pool = table.compose(
      "Pool", 72, {{"size", &number, 0, 8}, {"slots", table.array_of(*slot, 4), 8, 64}});

  static TypeNode scalar() {
    TypeNode node;
    node.name = "long";
    node.size = 8;
    return node;
  }
};

Value moved(const Value& pointer, uint64_t offset, uint64_t stride = 0) {
  return add(pointer, {.offset = offset, .stride = stride});
}

std::string accessed(const Value& address) {
  const auto object = describe_access(address, 8);
  return object ? object->type.name + " " + object->fields.front().path : "nothing";
}

TEST_CASE_METHOD(PoolTypes, "an access is named by its offset, or by its stride") {
  CHECK(accessed(moved(Value::pointer_to(pool), 32)) == "Pool slots[1].failed");
  CHECK(accessed(moved(Value::pointer_to(pool), 16, 16)) == "Pool slots[].failed");
  CHECK(describe_access(moved(Value::pointer_to(slot), 8, 16), 8)->is_element);
}

TEST_CASE_METHOD(PoolTypes, "an access that the type does not explain has no name") {
  Names names;
  CHECK(accessed(moved(Value::pointer_to(slot), 24)) == "nothing");
  CHECK(accessed(moved(Value::pointer_to(slot), 0, 24)) == "nothing");
  CHECK(accessed(moved(Value::variable(slot, "one", names), 0, 16)) == "nothing");
}

TEST_CASE_METHOD(PoolTypes, "of two views of a pointer, the larger object wins if they agree") {
  const Value in_pool = moved(Value::pointer_to(pool), 24);
  CHECK(accessed(reconcile(in_pool, Value::pointer_to(slot))) == "Pool slots[1].done");
  CHECK(accessed(reconcile(moved(in_pool, 8), Value::pointer_to(slot))) == "Slot done");
}

TEST_CASE_METHOD(PoolTypes, "where paths join, what differs becomes a stride or is forgotten") {
  const Value first = Value::pointer_to(slot);
  CHECK(common_value(first, moved(first, 32)).stride == 32);
  CHECK(common_value(first, Value::constant(0)) == first);
  CHECK(common_value(first, Value::pointer_to(pool)) == Value());
}

TEST_CASE("a number added to its own double has three times its stride") {
  const Value index{.symbol = 7};
  CHECK(add(multiply(index, 2), index).stride == 3);
  CHECK(add(multiply(index, 2), Value{.symbol = 8}).stride == 1);
}

}  // namespace
}  // namespace amdmem::symbols
