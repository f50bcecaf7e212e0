#pragma once

#include "amdmem/base/output.h"

namespace amdmem::render {

inline void print_title(std::string_view title, Output& out) {
  out.print("{0:=<49}\n{1:^49}\n{0:=<49}\n", "", title);
}

}  // namespace amdmem::render
