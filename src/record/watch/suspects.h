#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <optional>
#include <random>

#include "amdmem/perfdata/access.h"
#include "amdmem/perfdata/watch_log.h"
#include "record/tasks/process_table.h"

namespace amdmem::record {

// A line of one process, or of a file or segment that several map.
struct LineKey {
  uint64_t space = 0, offset = 0;

  auto operator<=>(const LineKey&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const LineKey& key) {
    return Hash::combine(std::move(hash), key.space, key.offset);
  }
};

// How often each word of a line was seen in use.
using WordHeat = std::array<uint32_t, perfdata::kWordsPerWatchedLine>;

// A line to watch, and what is known of it.
struct WatchTarget {
  LineKey key;
  std::vector<std::pair<uint32_t, uint64_t>> addresses;  // by process
  std::vector<uint32_t> tids;                            // seen on it
  uint64_t picked_by = 0;                                // see WatchRound
  bool is_written = false;
  bool is_thin = false;  // it has so few of the samples that it matters only if others are like it
  WordHeat heat{};

  [[nodiscard]] bool has_rivals() const { return is_written && tids.size() > 1; }
};

struct HotInstruction {
  uint32_t pid, tid;
  uint64_t ip;
};

// Remembers a few recent samples, and says from them what deserves a closer look.
class Suspects {
 public:
  explicit Suspects(const ProcessTable& processes) : processes_(processes) {}

  // For each stored sample. Only some are kept, so this is cheap at any rate.
  void note(const perfdata::Event& event, const perfdata::Sample& sample) {
    if (++offered_ % stride_ == 0) keep(event, sample);
  }
  // Call between batches of samples, and before asking.
  void end_batch(uint64_t now);

  // Of the lines that one thread writes and another uses: the hottest that was watched least.
  std::optional<WatchTarget> most_suspect_line(bool only_if_new);
  // A line is picked as often as it is sampled.
  std::optional<WatchTarget> random_line();
  // A hot one whose addresses have not been followed enough.
  std::optional<HotInstruction> random_instruction();

  // Which words a round should cover: mostly the busiest, and in time all of them.
  uint8_t next_words(const WatchTarget& target);
  // Adds what the hits show to `target`, and to what later targets say of its line.
  void learn(WatchTarget& target, std::span<const perfdata::WatchHit> hits);
  void learn(const perfdata::Burst& burst);
  // A line that many rounds have seen fought over is settled, and looked at only now and then.
  void note_fight(const WatchTarget& target, uint64_t time);

 private:
  struct Touch {
    LineKey line;
    uint64_t time = 0, ip = 0;  // the sample's
    uint64_t address = 0;       // 0: unknown
    uint32_t pid = 0, tid = 0;
    bool writes = false;
    bool sampled = false;  // rather than near the sampled instruction
  };
  struct LineHistory {
    uint32_t rounds = 0, fights = 0, cursor = 0;
    uint64_t rests_until = 0;
    bool had_rivals = false;
    uint8_t hit_words = 0;  // a bit each
  };
  struct InstructionHistory {
    uint32_t bursts = 0;
    std::vector<uint64_t> addresses;  // of the latest
  };
  using InstructionKey = std::pair<uint32_t, uint64_t>;  // thread and address

  void keep(const perfdata::Event& event, const perfdata::Sample& sample);
  void add(const perfdata::Sample& sample, const perfdata::Access& access, bool sampled);
  [[nodiscard]] LineKey key_of(uint32_t pid, uint64_t address) const;
  // By line; sorted when first asked for.
  std::span<const Touch> recent_touches();
  [[nodiscard]] WatchTarget describe(std::span<const Touch> touches) const;

  const ProcessTable& processes_;
  std::minstd_rand chance_;
  std::vector<Touch> touches_;
  bool is_sorted_ = false;
  uint64_t now_ = 0, offered_ = 0, stride_ = 1;
  absl::flat_hash_map<LineKey, LineHistory> lines_;
  absl::flat_hash_map<InstructionKey, InstructionHistory> instructions_;
  absl::flat_hash_map<uint64_t, uint32_t> bursts_by_address_;  // over all threads
};

}  // namespace amdmem::record
