#include "symbols/dwarf/layouts.h"

#include <algorithm>

namespace amdmem::symbols {
namespace {

// gcc begins with "GNU C17" or "GNU C++20". clang says only with -grecord-command-line.
int standard_in(std::string_view producer) {
  for (const std::string_view mark :
       {"GNU C++", "GNU C", "-std=c++", "-std=gnu++", "-std=c", "-std=gnu"}) {
    const size_t at = producer.rfind(mark);
    if (at == producer.npos || producer.size() < at + mark.size() + 2) continue;
    const char tens = producer[at + mark.size()], ones = producer[at + mark.size() + 1];
    if (tens < '0' || tens > '9') continue;
    return (tens >= '8' ? 1900 : 2000) + (tens - '0') * 10 +
           (ones >= '0' && ones <= '9' ? ones - '0' : 0);
  }
  return 0;
}

bool is_c_or_cpp(Language language) {
  return language == Language::kC || language == Language::kCpp;
}

bool is_simple_type(const TypeNode& type) {
  if (type.kind == TypeNode::Kind::kArray) return type.size > 0 && is_simple_type(*type.target());
  return !type.has_members() || type.name.starts_with("std::atomic<");
}

// Of a union's members, the one that the field's path goes through.
const Member* member_towards(const TypeNode& type, uint64_t offset, const Field& field) {
  const Member* found = nullptr;
  for (const Member& member : type.members()) {
    if (!member.overlaps(offset, offset + 1)) continue;
    if (member.is_base && member.type->size == 1 && member.type->members().empty()) continue;
    if (member.name == field.name && !member.name.empty()) return &member;
    if (found == nullptr ||
        (!member.name.empty() && field.path.find(member.name) != std::string::npos))
      found = &member;
  }
  return found;
}

}  // namespace

std::shared_ptr<const Build> Layouts::build_of(DebugInfo& debug, Die unit) {
  std::shared_ptr<const Build>& known = builds_[unit.position()];
  if (known) return known;
  auto& units = units_[&debug];
  if (!units) {
    std::vector<std::string> paths;
    for (Die other : debug.units()) {
      // Of a skeleton, only the split unit has the name.
      Dwarf_Die split{};
      if (other.name().empty())
        dwarf_cu_info(other.raw()->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr,
                      nullptr);
      if (split.addr != nullptr) other = Die(split);
      if (other.name().empty() || is_c_or_cpp(language_of(other)))
        paths.push_back(other.main_file());
    }
    units = std::make_shared<const std::vector<std::string>>(std::move(paths));
  }
  Build build{standard_in(unit.text(DW_AT_producer)), unit.files(), units};
  std::erase_if(build.files, [](const std::string& path) { return is_library_file(path); });
  return known = std::make_shared<const Build>(std::move(build));
}

Declaration Layouts::declaration(DebugInfo& debug, Die die) {
  Declaration declared{std::string(die.name()), die.declared(), language_of(die)};
  declared.is_library = is_foreign_file(declared.source.file) ||
                        (declared.language == Language::kGo && is_go_library_name(declared.name));
  Dwarf_Attribute external;
  declared.is_external = dwarf_attr_integrate(die.raw(), DW_AT_external, &external) != nullptr;
  if (is_c_or_cpp(declared.language) && !declared.is_library)
    declared.build = build_of(debug, die.unit());
  return declared;
}

const std::shared_ptr<const TypeLayout>& Layouts::of(const TypeNode& type) {
  std::shared_ptr<const TypeLayout>& known = layouts_[&type];
  if (known) return known;
  TypeLayout layout{.name = type.name, .size = type.size};
  layout.declared.language = type.language;
  if (type.is_leaf()) {
    layout.declared.is_library = type.is_wrapper;
  } else if (type.kind == TypeNode::Kind::kArray) {
    layout.kind = TypeLayout::Kind::kArray;
    layout.element = of(*type.target());
    layout.count = type.count;
  } else {
    layout.kind =
        type.kind == TypeNode::Kind::kUnion ? TypeLayout::Kind::kUnion : TypeLayout::Kind::kStruct;
    layout.alignment = type.alignment();
    if (type.die()) layout.declared = declaration(*type.debug(), type.die());
    const bool is_tuple = type.language == Language::kRust && type.name.starts_with('(');
    layout.declared.is_library |=
        !type.die() || type.is_closure || is_tuple || is_library_name(type.name);
    for (const Member& member : type.members()) {
      const SourceLine source = layout.declared.build ? member.die.declared() : SourceLine();
      layout.members.push_back({member.name, member.type->name, member.offset, member.size,
                                source.file == layout.declared.source.file ? source.line : 0,
                                member.is_bit_field, is_simple_type(*member.type)});
    }
  }
  return known = std::make_shared<const TypeLayout>(std::move(layout));
}

std::shared_ptr<const Route> Layouts::route(const TypeNode& type, const Field& field) {
  Route route{of(type)};
  const TypeNode* inner = &type;
  for (uint64_t offset = field.offset; !inner->is_leaf();) {
    if (route.steps.size() > kMaxDieDepth) return nullptr;
    if (inner->kind == TypeNode::Kind::kArray) {
      const uint64_t size = inner->target()->size;
      if (size == 0) return nullptr;
      route.steps.push_back({of(*inner), offset / size});
      offset %= size;
      inner = inner->target();
    } else {
      const Member* member = member_towards(*inner, offset, field);
      if (member == nullptr) return nullptr;
      route.steps.push_back({of(*inner), uint64_t(member - inner->members().data())});
      offset -= member->offset;
      inner = member->type;
    }
  }
  route.leaf = of(*inner);
  return std::make_shared<const Route>(std::move(route));
}

}  // namespace amdmem::symbols
