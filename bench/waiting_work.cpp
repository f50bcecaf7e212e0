// Programs for recording.py in which a short hold-up matters. Each has a line that two threads
// fight over, so that watchpoints are set.
//   waiting_work server  prints the 99.9th percentile, in milliseconds, of requests over loopback
//   waiting_work crowd   prints how often two busy threads among 2,000 stood still for over 1 ms
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

alignas(64) std::atomic<long> counts[2];

void count(size_t id, int times) {
  for (int done = 0; done < times; ++done) ++counts[id];
}

void require(bool worked) {
  if (worked) return;
  std::perror("waiting_work");
  std::exit(1);
}

// The two ends of a new TCP connection.
std::pair<int, int> connection() {
  sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* address = reinterpret_cast<sockaddr*>(&place);
  socklen_t size = sizeof place;
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  const int client = ::socket(AF_INET, SOCK_STREAM, 0);
  require(::bind(listener, address, size) == 0 && ::listen(listener, 1) == 0 &&
          ::getsockname(listener, address, &size) == 0 && ::connect(client, address, size) == 0);
  const int server = ::accept(listener, nullptr, nullptr), yes = 1;
  for (const int end : {client, server})
    require(::setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes) == 0);
  ::close(listener);
  return {client, server};
}

void serve(size_t id, int socket) {
  for (char byte = 0; ::read(socket, &byte, 1) == 1;) {
    count(id, 2000);
    require(::write(socket, &byte, 1) == 1);
  }
}

// A request is due every 200 microseconds, and its latency counts from then.
std::vector<Clock::duration> ask(int socket) {
  std::vector<Clock::duration> latencies;
  const auto start = Clock::now();
  for (auto due = start; due < start + 3s; due += 200us) {
    std::this_thread::sleep_until(due);
    char byte = 0;
    require(::write(socket, &byte, 1) == 1 && ::read(socket, &byte, 1) == 1);
    latencies.push_back(Clock::now() - due);
  }
  ::close(socket);
  return latencies;
}

double server_tail() {
  std::vector<Clock::duration> latencies[2];
  {
    std::vector<std::jthread> threads;
    for (size_t id = 0; id < 2; ++id) {
      const std::pair<int, int> ends = connection();
      threads.emplace_back(serve, id, ends.second);
      threads.emplace_back([&, id, ends] { latencies[id] = ask(ends.first); });
    }
  }
  std::vector<Clock::duration>& all = latencies[0];
  all.insert(all.end(), latencies[1].begin(), latencies[1].end());
  std::sort(all.begin(), all.end());
  return std::chrono::duration<double, std::milli>(all[all.size() * 999 / 1000]).count();
}

double crowd_stalls() {
  std::atomic<int> stalls = 0;
  std::latch done(2);
  std::vector<std::jthread> threads;
  while (threads.size() < 2000) threads.emplace_back([&] { done.wait(); });
  // The recorder has 2,000 new threads to take in first.
  const auto start = Clock::now() + 200ms;
  for (size_t id = 0; id < 2; ++id) {
    threads.emplace_back([&, id] {
      std::this_thread::sleep_until(start);
      for (auto before = Clock::now(), now = before; now < start + 1200ms; before = now) {
        count(id, 10);
        now = Clock::now();
        if (now - before > 1ms) ++stalls;
      }
      done.count_down();
    });
  }
  threads.clear();
  return stalls;
}

}  // namespace

int main(int count, char** words) {
  const bool is_server = count > 1 && words[1] == std::string_view("server");
  std::printf("%.3f\n", is_server ? server_tail() : crowd_stalls());
}
