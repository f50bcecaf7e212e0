#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "amdmem/analysis/run_seconds.h"
#include "amdmem/base/output.h"
#include "amdmem/render/json.h"

// A share can rise when a program gets faster, so each diff also says what really changed.
namespace amdmem::render {

inline void print_run_times(const analysis::RunSeconds& before, const analysis::RunSeconds& after,
                            Output& out) {
  const auto text = [](std::optional<double> seconds) {
    return seconds ? fmt::format("{:.2f} s", *seconds) : "N/A";
  };
  const auto print = [&](std::string_view label, std::optional<double> was,
                         std::optional<double> now) {
    out.print("{} was {}, now {}{}\n", label, text(was), text(now),
              was > 0 && now ? fmt::format(" ({:+.0f}%)", 100 * (*now / *was - 1)) : "");
  };
  print("CPU time: ", before.cpu, after.cpu);
  print("Wall time:", before.wall, after.wall);
}

inline Json run_times_json(const analysis::RunSeconds& seconds) {
  return {{"cpu_seconds", seconds.cpu ? Json(*seconds.cpu) : Json()},
          {"wall_seconds", seconds.wall ? Json(*seconds.wall) : Json()}};
}

}  // namespace amdmem::render
