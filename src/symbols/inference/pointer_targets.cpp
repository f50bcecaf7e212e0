#include "symbols/inference/pointer_targets.h"

#include "symbols/dwarf/field_walk.h"

namespace amdmem::symbols {
namespace {

using Kind = TypeNode::Kind;

constexpr int kMaxVisits = 512;
constexpr size_t kMaxNameSize = 80, kUsualDepth = 12;

// One of the types that nest around a byte, and how it was reached.
struct Level {
  const TypeNode* type = nullptr;
  uint64_t offset = 0;             // of the byte within `type`
  const Member* member = nullptr;  // null for the outermost and for an array's element
};
using Path = std::vector<Level>;

// Calls visit(path) for every type around the byte, wrappers' insides included, until it says true.
template <class Visit>
bool descend(Path& path, int& visits, Visit& visit) {
  if (++visits > kMaxVisits) return false;
  if (visit(path)) return true;
  const Level level = path.back();
  const auto enter = [&](Level inner) {
    path.push_back(inner);
    if (descend(path, visits, visit)) return true;
    path.pop_back();
    return false;
  };
  if (level.type->kind == Kind::kArray) {
    const TypeNode* element = level.type->target();
    return element->size != 0 && enter({element, level.offset % element->size});
  }
  return std::any_of(level.type->members().begin(), level.type->members().end(),
                     [&](const Member& m) {
                       return m.overlaps(level.offset, level.offset + 1) &&
                              enter({m.type, level.offset - m.offset, &m});
                     });
}

// The way to the first type that `visit` accepts; empty if there is none.
template <class Visit>
Path search(const TypeNode& type, uint64_t offset, Visit visit) {
  Path path;
  path.reserve(kUsualDepth);
  path.push_back({&type, offset});
  int visits = 0;
  if (!descend(path, visits, visit)) path.clear();
  return path;
}

bool holds(const TypeNode& outer, uint64_t offset, const TypeNode& inner) {
  if (offset == 0 && outer.same_as(inner)) return true;
  return !search(outer, offset, [&](const Path& path) {
            return path.back().offset == 0 && path.back().type->same_as(inner);
          }).empty();
}

bool is_open_ended(const TypeNode& type) {
  if (type.kind == Kind::kArray) return type.count == 0;
  return !type.members().empty() && type.members().back().size > type.size;
}

// Where in its object a value points.
struct Position {
  uint64_t offset = 0;
  bool is_element = false, is_indexed_inside = false;
};

std::optional<Position> position_of(const Value& address) {
  if (address.base != Value::Base::kObject || address.type->size > INT64_MAX) return std::nullopt;
  const TypeNode& type = *address.type;
  const auto offset = static_cast<int64_t>(address.offset), size = static_cast<int64_t>(type.size);
  const bool inside = offset >= 0 && (offset < size || is_open_ended(type));
  if (inside && address.stride == 0) return Position{address.offset, address.in_array};
  const auto is_stepped_array = [&](const Path& path) {
    const TypeNode& array = *path.back().type;
    return array.kind == Kind::kArray && is_stride_of(array, address.stride);
  };
  if (inside && !search(type, address.offset, is_stepped_array).empty())
    return Position{address.offset, address.in_array, true};
  if (size == 0 || address.stride % type.size != 0) return std::nullopt;
  // A variable has no neighbours of its kind. And a fixed distance beyond a struct may as well
  // come from a cast to one that contains it.
  if (address.is_variable) return std::nullopt;
  if (address.stride == 0 && !address.in_array && (!type.is_leaf() || offset < 0))
    return std::nullopt;
  return Position{static_cast<uint64_t>((offset % size + size) % size), true};
}

bool is_array_holder(const TypeNode& type) {
  const std::string& name = type.name;
  if (type.language == Language::kFortran) return type.is_wrapper;
  return name.starts_with("[]") || name.starts_with("&[") || name.starts_with("&mut [") ||
         name.starts_with("alloc::vec::Vec<") || name.starts_with("std::vector<") ||
         name.starts_with("std::span<") || name.starts_with("std::_Vector_base<") ||
         name.starts_with("__gnu_cxx::__normal_iterator<") ||
         (name.starts_with("std::unique_ptr<") && name.find("[]") != std::string::npos);
}

std::string name_along(const Value& address, const Path& path) {
  std::string members;
  bool from_root = true;
  for (size_t i = 1; i < path.size(); ++i) {
    const TypeNode& owner = *path[i - 1].type;
    // A capture goes by the name that it has in the lambda.
    if (owner.is_closure) {
      members.clear();
      from_root = false;
    }
    if (owner.is_wrapper) continue;
    members = join_path(members, path[i].member != nullptr ? path[i].member->name : "[]");
  }
  const std::string outer(address.name.text());
  if (!from_root || outer.empty() || outer == "this") return members;
  if (outer.starts_with('&')) return join_path(outer.substr(1), members);
  if (members.empty()) return {};
  const Language language = address.type->language;
  if (language == Language::kFortran) return outer + "%" + members;
  const bool has_arrow = language != Language::kRust && language != Language::kGo;
  return outer + (address.stride != 0 ? "[]." : has_arrow ? "->" : ".") + members;
}

bool is_users_struct(const TypeNode& type) {
  return type.has_members() && !type.is_wrapper && !type.members().empty();
}

}  // namespace

Value reconcile(const Value& tracked, const Value& declared) {
  if (declared.base != Value::Base::kObject) return tracked;
  if (tracked.base == Value::Base::kFrame || tracked.base == Value::Base::kStatic) return tracked;
  Value result = declared;
  result.origin = tracked.origin;
  result.origin_offset = tracked.origin_offset;
  if (tracked.base != Value::Base::kObject) return result;

  Value declared_start = tracked;
  declared_start.offset -= declared.offset;
  const auto position = position_of(declared_start);
  if (position && holds(*tracked.type, position->offset, *declared.type)) {
    result = tracked;
    // Inlined library code has its own names for the user's pointers.
    const bool is_users =
        !declared.name.text().starts_with("__") && !declared.name.text().starts_with("&__");
    if (tracked.name.empty() && tracked.stride == 0 && is_users &&
        tracked.type->same_as(*declared.type))
      result.name = declared.name;
    return result;
  }
  // An inlined function's pointer, such as `this`, may live in a member that has a better name.
  const auto is_pointer = [](const Path& path) { return path.back().type->kind == Kind::kPointer; };
  if (position && declared.is_variable && declared.type->kind == Kind::kPointer &&
      !search(*tracked.type, position->offset, is_pointer).empty())
    return tracked;
  const uint64_t tracked_start = declared.offset - tracked.offset;
  if (tracked.stride == 0 && tracked_start < declared.type->size &&
      holds(*declared.type, tracked_start, *tracked.type))
    return result;
  // They disagree, so there was a cast. One to char* does not change the object.
  return position && declared.type->size <= 1 && is_users_struct(*tracked.type) ? tracked : result;
}

Value load_pointer(const Value& address, Names& names) {
  const auto position = position_of(address);
  if (!position) return {};
  const auto is_pointer = [](const Path& path) {
    return path.back().type->kind == Kind::kPointer && path.back().offset == 0;
  };
  const Path path = search(*address.type, position->offset, is_pointer);
  if (path.empty()) return {};
  const TypeNode& pointer = *path.back().type;
  // In a union, there is no telling which pointer is meant.
  const auto is_other = [&](const Path& other) {
    return is_pointer(other) && !other.back().type->same_as(pointer);
  };
  if (!search(*address.type, position->offset, is_other).empty()) return {};
  std::string name = name_along(address, path);
  if (name.size() > kMaxNameSize) name.clear();
  if (pointer.is_reference && !name.empty()) name.insert(0, 1, '&');
  Value loaded = Value::pointer_to(pointer.target(), names.keep(std::move(name)));
  loaded.in_array = loaded.type != nullptr &&
                    std::any_of(path.begin(), path.end(),
                                [](const Level& level) { return is_array_holder(*level.type); });
  return loaded;
}

std::string name_at(const Value& address) {
  const auto position = position_of(address);
  if (!position) return {};
  const Path path = search(*address.type, position->offset,
                           [](const Path& way) { return way.back().type->is_leaf(); });
  return path.empty() ? std::string() : name_along(address, path);
}

std::optional<InferredObject> describe_access(const Value& address, uint64_t size) {
  const auto position = position_of(address);
  if (!position) return std::nullopt;
  // The library's own structs, such as std::thread's state, matter only for what they hold.
  Level object{address.type, position->offset};
  if (address.type->is_wrapper) {
    const Path path = search(*object.type, object.offset,
                             [](const Path& way) { return is_users_struct(*way.back().type); });
    if (!path.empty()) object = path.back();
  }
  const bool is_whole = object.type == address.type;
  InferredObject result{.type = object.type->summary(),
                        .is_element = position->is_element && is_whole,
                        .offset = object.offset,
                        .size = size,
                        .offset_is_exact = !position->is_indexed_inside,
                        .pointer = std::string(is_whole ? address.name.text() : ""),
                        .fields = fields_of(*object.type, object.offset, size,
                                            position->is_indexed_inside ? address.stride : 0)};
  if (result.fields.empty()) return std::nullopt;
  return result;
}

}  // namespace amdmem::symbols
