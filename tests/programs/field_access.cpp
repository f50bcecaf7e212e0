// Ways to reach a field through a pointer. A comment lists the fields that its line touches; those
// after a "|" may be named too, but need not be. It is compiled, never run.

#include <array>
#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#define KEEP __attribute__((noinline))

struct Stats {
  std::atomic<long> hits, misses;
};
struct Slot {
  volatile long id, count, spare;
};
struct Tag {
  volatile int kind;
};
namespace net {
struct Pool : Tag {
  Stats stats;
  Slot slots[8];
  std::array<Slot, 4> recent;
  Slot* extra;
  std::vector<Slot> grown;
  std::unique_ptr<Slot> owned;
  std::shared_ptr<Slot> shared;
  void touch();
};
}  // namespace net
struct Node {
  Node* next;
  volatile long visits;
};
struct Link {
  Link* next;
};
struct Item {
  Link link;
  volatile long payload;
};
struct Message {
  long length;
  volatile int words[];
};

Slot* current;
volatile bool stop;
void elsewhere(volatile long**);

KEEP void plain(Slot* slot) {
  slot->count = 1;  // Slot.count
}
KEEP void by_reference(Slot& slot) {
  slot.spare = 1;  // Slot.spare
}
KEEP void atomic_loop(Stats* stats) {
  while (!stop) {
    stats->misses.fetch_add(1);  // Stats.misses
  }
}
KEEP void nested(net::Pool* pool) {
  pool->stats.hits.store(1);  // net::Pool.stats.hits
  pool->kind = 2;             // net::Pool.kind
  pool->slots[3].count = 3;   // net::Pool.slots[3].count
}
KEEP void indexed(Slot* slots, int i) {
  while (!stop) {
    slots[i].spare = 1;  // Slot.spare
  }
}
KEEP void indexed_inside(net::Pool* pool, long i) {
  pool->slots[i].count = 1;   // net::Pool.slots[].count
  pool->recent[i].spare = 1;  // net::Pool.recent[].spare
}
KEEP void stepped(Slot* slots, long count) {
  for (long i = 0; i < count; ++i) {
    slots[i].count = 1;  // Slot.count
  }
}
KEEP void net::Pool::touch() {
  extra->count = 1;    // Slot.count | net::Pool.extra
  owned->spare = 1;    // Slot.spare | net::Pool.owned
  shared->id = 1;      // Slot.id | net::Pool.shared
  grown[2].count = 1;  // Slot.count | net::Pool.grown
}
KEEP void aligned_element(std::shared_ptr<Stats>& stats) {
  stats->misses.store(1);  // Stats.misses
}
KEEP void each(std::vector<Slot>& slots) {
  for (Slot& slot : slots) {
    slot.spare = 1;  // Slot.spare
  }
}
KEEP void global() {
  current->spare = 1;  // Slot.spare
}
KEEP void chase(Node* node) {
  while (node != nullptr) {
    node->visits = 1;   // Node.visits
    node = node->next;  // Node.next
  }
}
KEEP void flexible(Message* message, long i) {
  message->words[i] = 1;  // Message.words[]
}
KEEP void cast_from_void(void* argument) {
  auto* slot = static_cast<Slot*>(argument);
  slot->count = 1;  // Slot.count
}
KEEP void choose(Slot* slot, int which) {
  switch (which) {
    case 0:
      slot->id = 7;  // Slot.id
      break;
    case 1:
      slot->count = 8;  // Slot.count
      break;
    case 2:
      slot->spare = 9;  // Slot.spare
      break;
    case 3:
      stop = true;
      break;
    case 4:
      current = slot;
      break;
    default:
      break;
  }
}
KEEP void on_stack() {
  alignas(64) Slot local;
  local.spare = 1;  // Slot.spare
  plain(&local);
}
KEEP void captures(Stats* stats, std::vector<Slot>& slots, int i) {
  std::thread by_value([stats] {
    while (!stop) {
      stats->misses.fetch_add(1);  // Stats.misses
    }
  });
  std::thread by_reference([&] {
    while (!stop) {
      slots[i].count = 1;  // Slot.count
    }
  });
  by_value.join();
  by_reference.join();
}

// Where the pointer's type would mislead.
KEEP void beyond(Link* link) {
  reinterpret_cast<Item*>(link)->payload = 1;  // | Item.payload
}
KEEP void either(Slot* slot, Node* node, bool first) {
  volatile long* target = first ? &slot->count : &node->visits;
  while (!stop) {
    *target = 1;  // |
  }
}
KEEP void escaped(Slot* slot) {
  volatile long* target = &slot->count;
  elsewhere(&target);
  *target = 1;  // |
}
KEEP void by_bytes(Slot* slot, long offset) {
  *reinterpret_cast<volatile long*>(reinterpret_cast<char*>(slot) + offset) = 1;  // |
}
KEEP void either_field(Slot* slot, bool first) {
  volatile long* target = first ? &slot->id : &slot->spare;
  while (!stop) {
    *target = 1;  // |
  }
}

KEEP void elsewhere(volatile long** target) { *target = &current->id; }

int main() {}
