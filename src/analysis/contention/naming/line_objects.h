#pragma once

#include <map>

#include "analysis/contention/scan/callers.h"

namespace amdmem::analysis {

// What a row's bytes belong to.
struct Naming {
  DataObject object;
  std::vector<symbols::Field> fields;
  bool is_placed = true;  // false if the object's start is unknown, though its type is known
};

// Finds the variable, heap block or pointed-to object behind each access of a line.
class ObjectFinder {
 public:
  ObjectFinder(Session& session, symbols::Symbolizer& symbolizer, const Callers& callers)
      : session_(session), symbolizer_(symbolizer), callers_(callers) {}

  // `rows` share an offset, a width and a block. The object is kUnknown if nothing vouches for one.
  Naming name(const LineEvidence& line, const std::vector<const AccessRow*>& rows);
  // What holds the object that the rows' code is given a pointer to, going by its callers.
  Naming name_holder(const LineEvidence& line, const std::vector<const AccessRow*>& rows);
  // For bytes that lie inside an object that other code has revealed.
  Naming name_within(const DataObject& object, uint32_t offset, uint32_t size);
  // To the first field, if there is one.
  std::shared_ptr<const symbols::Route> route_of(const Naming& naming);

 private:
  const symbols::InferredObject* infer(LineId line, const std::vector<const AccessRow*>& rows,
                                       const AccessRow*& witness);
  std::optional<Naming> name_managed(const LineEvidence& line, uint32_t offset, uint32_t size);
  DataObject heap_object(const LineEvidence& line, const BlockKey& block);

  Session& session_;
  symbols::Symbolizer& symbolizer_;
  const Callers& callers_;
  std::map<CodeKey, std::optional<symbols::InferredObject>> inferred_, holders_;
  std::map<std::pair<const symbols::Mapping*, uint64_t>,
           std::shared_ptr<const symbols::Declaration>>
      declarations_;
  std::map<std::pair<uint32_t, uint64_t>, DataObject> allocations_;  // by stack and size
  const LineEvidence* line_ = nullptr;  // the latest that name() was asked about
};

}  // namespace amdmem::analysis
