#include "amdmem/analysis/report.h"

#include <fmt/format.h>

#include "amdmem/analysis/passes.h"
#include "amdmem/symbols/heap_index.h"
#include "amdmem/symbols/stack_walker.h"
#include "analysis/report/report_inputs.h"
#include "analysis/report/rows/row_maker.h"

namespace amdmem::analysis {
namespace {

using symbols::Place;

class ReportBuilder {
 public:
  ReportBuilder(const Sessions& sessions, const ReportQuery& query)
      : query_(query),
        inputs_(sessions, query),
        plan_(plan_report(query, sessions, inputs_.event_names.size())),
        report_{.mode = query.mode, .source = sessions[0]->source(), .columns = plan_.columns} {
    for (const auto* keys : {&plan_.keys, &plan_.zoom_keys}) {
      for (const SortKey* key : *keys) labels_.push_back(std::make_unique<LabelIds>(*key));
    }
    for (const std::string& name : inputs_.event_names) report_.events.push_back({name});
  }

  Report build() && {
    uint64_t samples = 0;
    for (const KeySource& source : inputs_.sources) {
      prepare(source.session);
      samples += source.session.recording().totals().samples;
      report_.lost += source.session.recording().totals().lost;
    }
    constexpr uint64_t kUsualBranches = 16;
    Ranking ranking(plan_.layout,
                    samples * (query_.mode == ReportMode::kBranch ? kUsualBranches : 1),
                    query_.memory_bytes);
    for (const KeySource& source : inputs_.sources) feed(source, ranking);

    std::vector<Ranking::SortedLabels> sorted;
    for (size_t key = 0; key < plan_.keys.size(); ++key) {
      sorted.push_back(labels_[key]->sorted());
      std::vector<uint32_t>& ids = id_of_label_.emplace_back(sorted.back().labels.size());
      for (uint32_t id = 0; id < ids.size(); ++id) ids[sorted.back().index_of_id[id]] = id;
    }
    std::move(ranking).finish(std::move(sorted), query_.percent_limit, inputs_.sources[0].session,
                              report_);
    if (query_.call_graph) add_call_trees();
    return std::move(report_);
  }

 private:
  struct TreeRow {
    EventReport* event;
    uint64_t number;
    CallTreeBuilder builder;
  };

  // The heap index runs its own workers, so it is built before ours start.
  void prepare(Session& session) const {
    for (const SortKey* key : plan_.keys) {
      if (key->name.starts_with("type")) session.heap();
      if (key->name == "alloc" && !session.heap().has_log()) {
        session.diagnostics().warn(fmt::format(
            "{} has no heap log, so no allocation site is known; use amdmem record --heap",
            session.recording().path()));
      }
    }
  }

  [[nodiscard]] RowMaker row_maker(const KeySource& source) const {
    return {source, plan_, labels_, inputs_.report_events[source.number], report_.events.size()};
  }

  void feed(const KeySource& source, Ranking& ranking) {
    struct Worker {
      RowMaker rows;
      Ranking::Feeder feeder;
    };
    const auto workers = read_chunks(
        source.session, "Reading samples",
        [&] {
          // NOLINTNEXTLINE(modernize-make-unique): clang 14 cannot forward to an aggregate
          return std::unique_ptr<Worker>(new Worker{row_maker(source), Ranking::Feeder(ranking)});
        },
        [](Worker& worker, const perfdata::Chunk& chunk) {
          worker.rows.read(chunk,
                           [&](const uint64_t* row, const auto&) { worker.feeder.add(row); });
        });
    for (const auto& worker : workers) {
      worker->feeder.flush();
      for (size_t event = 0; event < report_.events.size(); ++event) {
        report_.events[event].samples += worker->rows.totals()[event].samples;
        report_.events[event].weight += worker->rows.totals()[event].weight;
      }
    }
  }

  // Only the heaviest rows show a tree, so a second pass walks the stacks of their samples alone.
  void add_call_trees() {
    constexpr size_t kMaxTrees = 20'000;
    RowTable wanted(plan_.layout.key_words, plan_.layout.key_words);
    wanted.reset(kMaxTrees);
    std::vector<TreeRow> trees;
    for (EventReport& event : report_.events) choose_tree_rows(event, wanted, trees);
    if (trees.empty()) return;
    for (const KeySource& source : inputs_.sources) add_stacks(source, wanted, trees);
    for (TreeRow& tree : trees) {
      CallTree finished = std::move(tree.builder).finish();
      if (!finished.empty()) tree.event->call_trees[tree.number] = std::move(finished);
    }
  }

  void choose_tree_rows(EventReport& event, RowTable& wanted, std::vector<TreeRow>& trees) const {
    RowPage page(*report_.rows);
    uint64_t number = 0;
    for (const size_t page_number : event.pages) {
      page.load(page_number);
      for (size_t i = 0; i < page.size() && !wanted.full(); ++i, ++number) {
        if (event.percent(page[i].sum(kWeightSum)) < query_.call_graph->min_percent) {
          if (plan_.layout.leading.mask == 0) return;
          continue;
        }
        std::vector<uint64_t> key(page[i].words(), page[i].words() + plan_.layout.key_words);
        for (size_t k = 0; k < plan_.keys.size(); ++k) {
          plan_.layout.keys[k].label.set(key.data(), id_of_label_[k][page[i].label_index(k)]);
        }
        wanted.add(key.data());
        trees.push_back({&event, number});
      }
    }
  }

  void add_stacks(const KeySource& source, const RowTable& wanted, std::vector<TreeRow>& trees) {
    struct Worker {
      RowMaker rows;
      symbols::StackWalker walker;
      absl::flat_hash_map<std::pair<size_t, std::vector<Place>>, uint64_t> weights;
      std::pair<size_t, std::vector<Place>> stack;
    };
    Session& session = source.session;
    symbols::ObjectFiles& files = session.symbolizer().files();
    const auto workers = read_chunks(
        session, "Reading call stacks",
        [&] {
          // NOLINTNEXTLINE(modernize-make-unique): clang 14 cannot forward to an aggregate
          return std::unique_ptr<Worker>(
              new Worker{row_maker(source), {session.recording(), session.spaces(), files}});
        },
        [&](Worker& worker, const perfdata::Chunk& chunk) {
          worker.rows.read(chunk, [&](const uint64_t* row, const perfdata::Sample& sample) {
            worker.stack.first = wanted.find(row);
            if (worker.stack.first == RowTable::kAbsent) return;
            worker.stack.second = worker.walker.frames(sample);
            worker.weights[worker.stack] += row[plan_.layout.key_words + kWeightSum];
          });
        });
    for (const auto& worker : workers) {
      for (const auto& [stack, weight] : worker->weights) {
        trees[stack.first].builder.add(frame_names(stack.second, worker->rows.names()), weight);
      }
    }
  }

  [[nodiscard]] std::vector<std::string> frame_names(const std::vector<Place>& stack,
                                                     NameCache& names) const {
    const CallGraphQuery& graph = *query_.call_graph;
    std::vector<std::string> frames;
    for (size_t i = 0; i < std::min(stack.size(), graph.max_depth); ++i) {
      if (graph.with_inlined) {
        // A return address is past its call.
        for (const auto& frame : names.inlined({stack[i].mapping, stack[i].address - (i > 0)}))
          frames.push_back(frame.function + " (inlined)");
      }
      const auto symbol = names.symbol_at(stack[i]);
      frames.push_back(symbol ? names.name(*symbol) : fmt::format("{:#x}", stack[i].address));
      if (graph.by_source_line) frames.back() += " " + names.source_text(stack[i]);
    }
    if (graph.callers_first) std::reverse(frames.begin(), frames.end());
    return frames;
  }

  const ReportQuery& query_;
  ReportInputs inputs_;
  ReportPlan plan_;
  Report report_;
  std::vector<std::unique_ptr<LabelIds>> labels_;
  std::vector<std::vector<uint32_t>> id_of_label_;  // by key and sorted place
};

}  // namespace

Report build_report(const Sessions& sessions, const ReportQuery& query) {
  return ReportBuilder(sessions, query).build();
}

}  // namespace amdmem::analysis
