#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <span>

// Turns data from a machine of the other byte order into the host's, in place.
namespace amdmem::perfdata {

void swap_attr(std::span<std::byte> attr);
void swap_record_header(std::span<std::byte> record);
// The header is already swapped. Of records that describe the file itself (attrs, features,
// build ids), only the leading numbers are.
void swap_record_body(const perf_event_attr& attr, std::span<std::byte> record);

}  // namespace amdmem::perfdata
