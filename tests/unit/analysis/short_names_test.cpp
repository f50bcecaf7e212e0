#include "amdmem/analysis/type_names.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

TEST_CASE("names of Rust and Go are shortened as a person would write them") {
  using enum symbols::Language;
  const auto [language, full, brief] = GENERATE(table<symbols::Language, std::string, std::string>({
      {kRust, "<app::lock::Raw as lock_api::Lock>::unlock", "Raw::unlock"},
      {kRust, "hashbrown::map::HashMap<u64, app::Slot>::get", "HashMap<u64, Slot>::get"},
      {kRust, "app::net::serve", "app::net::serve"},
      {kRust, "app::State::Busy", "State::Busy"},
      {kGo, "example.org/x/cache.(*Shard).Get", "cache.(*Shard).Get"},
      {kGo, "main.Pair[example.org/x/cache.Key]", "main.Pair[cache.Key]"},
      {kCpp, "net::Pool::take", "net::Pool::take"},
  }));
  CHECK(short_name(full, language) == brief);
}

}  // namespace
}  // namespace amdmem::analysis
