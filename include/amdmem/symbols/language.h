#pragma once

#include <cstdint>

namespace amdmem::symbols {

enum class Language : uint8_t { kUnknown, kC, kCpp, kRust, kGo, kFortran, kJava, kJavaScript };

}  // namespace amdmem::symbols
