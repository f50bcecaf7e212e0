#include "analysis/contention/naming/describe_line.h"

#include <set>

#include "analysis/contention/naming/instruction_names.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/contention/naming/line_objects.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;
using symbols::MappingKind;

Region region_of(const symbols::AddressSpaces& spaces, const LineEvidence& evidence) {
  const symbols::Mapping* mapping = evidence.place.mapping;
  if (evidence.place.address >> 63 != 0) return {Region::Kind::kKernel};
  if (mapping != nullptr && mapping->shared) {
    return {Region::Kind::kShared,
            mapping->kind == MappingKind::kFile ? spaces.objects()[mapping->object].path : ""};
  }
  if (std::any_of(evidence.rows.begin(), evidence.rows.end(),
                  [](const AccessRow& row) { return bool(row.block); })) {
    return {Region::Kind::kHeap};
  }
  if (mapping == nullptr) return {Region::Kind::kUnmapped};
  if (mapping->kind == MappingKind::kHeap) return {Region::Kind::kHeap};
  if (mapping->kind == MappingKind::kStack) return {Region::Kind::kStack};
  if (mapping->kind == MappingKind::kAnonymous) return {Region::Kind::kAnonymous};
  return {Region::Kind::kFile, std::string(spaces.object_name(mapping))};
}

// Rows by offset, width and block. A block's earlier or later owner, which had no part in the
// fight, is left out.
std::vector<std::vector<const AccessRow*>> group_rows(const LineEvidence& evidence) {
  std::set<BlockKey> involved;
  for (const AccessRow& row : evidence.rows) {
    if (row.block && row.meetings + row.transfers() > 0) involved.insert(row.block);
  }
  const auto is_other_owner = [&](const BlockKey& block) {
    return block && !involved.contains(block) &&
           std::any_of(involved.begin(), involved.end(), [&](const BlockKey& other) {
             return block.start < other.start + other.size &&
                    other.start < block.start + block.size;
           });
  };
  std::map<std::tuple<uint8_t, uint8_t, BlockKey>, std::vector<const AccessRow*>> by_bytes;
  for (const AccessRow& row : evidence.rows) {
    if (!is_other_owner(row.block)) by_bytes[{row.offset, row.width, row.block}].push_back(&row);
  }
  std::vector<std::vector<const AccessRow*>> groups;
  for (auto& entry : by_bytes) groups.push_back(std::move(entry.second));
  return groups;
}

std::vector<LineThread> threads_on(const symbols::AddressSpaces& spaces,
                                   const LineEvidence& evidence) {
  std::map<uint32_t, const AccessRow*> rows;
  for (const AccessRow& row : evidence.rows) rows.try_emplace(row.tid, &row);
  std::vector<LineThread> threads;
  for (const auto& [tid, row] : rows) {
    const symbols::CommId comm = spaces.comm_of(tid, row->first_time);
    threads.push_back({tid, row->pid, comm != symbols::kUnknownComm ? spaces.comms()[comm] : ""});
  }
  return threads;
}

class LineDescriber {
 public:
  LineDescriber(const LineScan& scan, const Topology& topology, const Callers& callers,
                symbols::Symbolizer& symbolizer, bool with_source)
      : scan_(scan),
        topology_(topology),
        symbolizer_(symbolizer),
        instructions_(scan.session().spaces(), symbolizer, callers, with_source),
        objects_(scan.session(), symbolizer, callers) {}

  DescribedLine describe(const LineEvidence& evidence);

 private:
  using Rows = std::vector<const AccessRow*>;

  LineOffset describe_offset(const LineEvidence& evidence, const Rows& rows);
  void name_offsets(const LineEvidence& evidence, const std::vector<Rows>& groups, CacheLine& line);
  void find_holder(const LineEvidence& evidence, const std::vector<Rows>& groups,
                   std::vector<Naming>& namings);
  void add_layout(CacheLine& line, const std::vector<bool>& is_placed);

  const LineScan& scan_;
  const Topology& topology_;
  symbols::Symbolizer& symbolizer_;
  InstructionNames instructions_;
  ObjectFinder objects_;
};

LineOffset LineDescriber::describe_offset(const LineEvidence& evidence, const Rows& rows) {
  LineOffset offset{.offset = rows.front()->offset, .size = rows.front()->width};
  for (const AccessRow* row : rows) {
    if (offset.code.empty() || offset.code.back().instruction->ip != row->code.address) {
      offset.code.push_back({instructions_.of(evidence.id, *row)});
    }
    CodeSite& site = offset.code.back();
    site.writes = site.writes || row->writes;
    site.counts += row->counts;
    insert_id(site.tids, row->tid);
    offset.counts += row->counts;
    insert_id(offset.tids, row->tid);
  }
  offset.callers = instructions_.call_tree(evidence.id, *rows.front());
  std::stable_sort(offset.code.begin(), offset.code.end(),
                   [](const CodeSite& a, const CodeSite& b) {
                     return a.counts.accesses() > b.counts.accesses();
                   });
  return offset;
}

// Methods that each see one half of a struct do not name the struct, but their callers may.
void LineDescriber::find_holder(const LineEvidence& evidence, const std::vector<Rows>& groups,
                                std::vector<Naming>& namings) {
  for (size_t index = 0; index < namings.size(); ++index) {
    const DataObject& own = namings[index].object;
    const auto other = std::find_if(namings.begin(), namings.end(), [&](const Naming& naming) {
      return naming.object.kind == Kind::kPointedTo && naming.object.start != own.start &&
             naming.object.type.name != own.type.name;
    });
    if (own.kind != Kind::kPointedTo || other == namings.end()) continue;
    Naming holder = objects_.name_holder(evidence, groups[index]);
    if (holder.is_placed &&
        uint64_t(other->object.start - holder.object.start) < holder.object.size) {
      namings[index] = std::move(holder);
      return;
    }
  }
}

void LineDescriber::name_offsets(const LineEvidence& evidence, const std::vector<Rows>& groups,
                                 CacheLine& line) {
  std::vector<Naming> namings;
  for (const Rows& rows : groups) namings.push_back(objects_.name(evidence, rows));
  find_holder(evidence, groups, namings);
  // What one instruction reveals also names the bytes that others touch inside the same object.
  for (size_t index = 0; index < namings.size(); ++index) {
    const LineOffset& offset = line.offsets[index];
    for (const Naming& other : namings) {
      const DataObject& own = namings[index].object;
      const DataObject& outer = other.object;
      if ((own.kind == Kind::kUnknown || own.kind == Kind::kPointedTo) && other.is_placed &&
          outer.kind == Kind::kPointedTo && outer.size > own.size && offset.offset >= outer.start &&
          uint64_t(offset.offset - outer.start) < outer.size) {
        namings[index] = objects_.name_within(outer, offset.offset, offset.size);
      }
    }
  }
  std::vector<bool> is_placed;
  for (size_t index = 0; index < namings.size(); ++index) {
    Naming& naming = namings[index];
    const DataObject& object = naming.object;
    const auto same =
        std::find_if(line.objects.begin(), line.objects.end(), [&](const DataObject& known) {
          return known.kind == object.kind && known.start == object.start &&
                 known.size == object.size && known.allocated_at.line == object.allocated_at.line &&
                 (object.kind == Kind::kHeapBlock || known.type.name == object.type.name);
        });
    LineOffset& offset = line.offsets[index];
    offset.object = same - line.objects.begin();
    if (same == line.objects.end()) {
      line.objects.push_back(object);
      is_placed.push_back(naming.is_placed);
    } else if (same->type.id == 0 && object.type.id != 0) {
      *same = object;
      is_placed[offset.object] = naming.is_placed;
    }
    offset.route = objects_.route_of(naming);
    offset.fields = std::move(naming.fields);
    DataObject labelled = object;
    if (!line.objects[offset.object].name.empty()) labelled.name = line.objects[offset.object].name;
    set_labels(offset, labelled);
  }
  add_layout(line, is_placed);
}

void LineDescriber::add_layout(CacheLine& line, const std::vector<bool>& is_placed) {
  const int64_t size = scan_.line_size();
  for (size_t index = 0; index < line.objects.size(); ++index) {
    const DataObject& object = line.objects[index];
    const int64_t first = std::max<int64_t>(object.start, 0);
    if (!is_placed[index] || first >= size) continue;
    const auto user =
        std::find_if(line.offsets.begin(), line.offsets.end(),
                     [&](const LineOffset& offset) { return offset.object == index; });
    for (const symbols::Field& field : objects_.name_within(object, first, size - first).fields) {
      const int64_t start = std::clamp<int64_t>(object.start + field.offset, 0, size);
      const int64_t end =
          std::clamp<int64_t>(object.start + field.offset + field.size, start, size);
      line.layout.push_back({uint32_t(start), uint32_t(end - start),
                             field_label(object, field, language_of_data(*user))});
    }
  }
  std::stable_sort(line.layout.begin(), line.layout.end(),
                   [](const LineField& a, const LineField& b) { return a.offset < b.offset; });
}

DescribedLine LineDescriber::describe(const LineEvidence& evidence) {
  CacheLine line{.address = evidence.place.address, .pid = evidence.pid};
  line.proven_by_hitm = evidence.counts.hitm() + evidence.counts.peer_hits > 0;
  line.travel = evidence.travel;
  line.region = region_of(scan_.session().spaces(), evidence);
  line.threads = threads_on(scan_.session().spaces(), evidence);
  if (symbolizer_.is_runtime(evidence.place)) {
    const symbols::Mapping* mapping = evidence.place.mapping;
    line.library = scan_.session().spaces().object_name(
        mapping->kind != MappingKind::kFile && mapping->continues != nullptr ? mapping->continues
                                                                             : mapping);
  }
  line.cpus = evidence.cpus;
  for (const uint32_t cpu : line.cpus) insert_id(line.cpu_nodes, topology_.node_of(cpu));
  line.memory_nodes = evidence.memory_nodes;
  if (evidence.physical_address != 0) line.physical_address = evidence.physical_address;
  line.counts = evidence.counts;
  std::vector<Rows> groups = group_rows(evidence);
  for (const Rows& rows : groups) line.offsets.push_back(describe_offset(evidence, rows));
  mark_lock_code(line);
  name_offsets(evidence, groups, line);
  return {std::move(line), std::move(groups)};
}

// Each describer reads symbols and DWARF for itself, which pays only if it has much code to name.
size_t describer_count(const std::vector<const LineEvidence*>& lines, unsigned jobs) {
  constexpr size_t kInstructionsEach = 32, kMost = 4;
  const size_t most = std::min({kMost, size_t{jobs}, lines.size()});
  std::set<uint64_t> instructions;
  for (const LineEvidence* line : lines) {
    for (const AccessRow& row : line->rows) instructions.insert(row.code.address);
    if (instructions.size() >= most * kInstructionsEach) break;
  }
  return std::max<size_t>(std::min(instructions.size() / kInstructionsEach, most), 1);
}

}  // namespace

std::vector<DescribedLine> describe_lines(const LineScan& scan, const Topology& topology,
                                          const std::vector<const LineEvidence*>& lines,
                                          const FindingOptions& options) {
  const Callers callers(scan, options.call_graphs ? ids_of(lines) : std::vector<LineId>{});
  Session& session = scan.session();
  std::vector<LineDescriber> describers;
  for (symbols::Symbolizer* symbolizer :
       session.symbolizers(describer_count(lines, session.jobs())))
    describers.emplace_back(scan, topology, callers, *symbolizer, options.source_lines);
  std::vector<DescribedLine> described(lines.size());
  parallel_for(lines.size(), describers.size(), [&](size_t index, unsigned worker) {
    described[index] = describers[worker].describe(*lines[index]);
  });
  return described;
}

}  // namespace amdmem::analysis
