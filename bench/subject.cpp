// A template-heavy program for the benchmark to name: threads parse and search JSON documents,
// and keep their statistics side by side.

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <regex>
#include <thread>
#include <vector>

struct Statistics {
  std::atomic<long> values, matches;
};
std::array<Statistics, 64> statistics;

namespace {

void work(Statistics& mine, std::chrono::steady_clock::time_point end) {
  const std::regex pattern("user-[0-9]*7");
  nlohmann::json document;
  for (int id = 0; id < 200; ++id) {
    document.push_back(
        {{"name", "user-" + std::to_string(id)}, {"scores", std::vector<int>(40, id)}});
  }
  while (std::chrono::steady_clock::now() < end) {
    document =
        nlohmann::json::from_cbor(nlohmann::json::to_cbor(nlohmann::json::parse(document.dump())));
    for (const auto& user : document) {
      if (std::regex_match(user["name"].get<std::string>(), pattern)) ++mine.matches;
      for (const auto& score : user["scores"]) mine.values += score.get<int>();
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::seconds(argc > 1 ? std::atoi(argv[1]) : 1);
  std::vector<std::jthread> workers;
  for (int index = 0; index < 2; ++index)
    workers.emplace_back(work, std::ref(statistics[index]), end);
}
