#include "amdmem/base/byte_cursor.h"

#include <string>

namespace amdmem {

FormatError::FormatError(const std::string& cause)
    : Error("the recording is damaged: " + cause,
            "copy it again from its source, or record again") {}

std::string_view ByteCursor::text(uint64_t size) {
  const std::string_view field = as_text(take(size));
  return field.substr(0, field.find('\0'));
}

void ByteCursor::overrun(const char* what) {
  throw FormatError(std::string(what) + " is shorter than its contents need");
}

}  // namespace amdmem
