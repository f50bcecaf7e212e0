#include "record/sources/first_frame.h"

#include <algorithm>

namespace amdmem::record {
namespace {

// More calls than this are not made between an op and its interrupt.
constexpr size_t kMaxCallsSince = 4;

}  // namespace

void start_chain_at_sample(perfdata::Sample& sample, const CodeReader& code, ByteBuffer& storage) {
  const Words chain = sample.callchain;
  if (chain.size() == 0) return;
  const bool is_user = sample.cpumode() == PERF_RECORD_MISC_USER;
  const uint64_t context = is_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
  size_t marker = 0;
  while (marker < chain.size() && chain[marker] != context) ++marker;
  if (marker == 0 && chain.size() > 1 && chain[1] == sample.ip) return;

  // The first of the words that stay. A kernel op keeps the user frames, and a user op no others.
  size_t callers = is_user ? chain.size() : 0;
  if (marker < chain.size()) callers = std::min(marker + 2, chain.size());
  if (is_user && callers < chain.size()) {
    const size_t last = std::min(callers + kMaxCallsSince, chain.size());
    for (size_t at = marker + 1; at < last; ++at) {
      // A return address may lie just past its function's end.
      if (!code.are_in_one_function(sample.pid, sample.ip, chain[at] - (at > marker + 1))) continue;
      callers = at + 1;
      break;
    }
  }
  storage.clear();
  // The user frames of a copied stack are unwound later.
  if (!is_user || marker < chain.size()) storage.put(context).put(sample.ip);
  storage.put_bytes(chain.bytes().subspan(callers * sizeof(uint64_t)));
  sample.callchain = Words(storage.bytes());
}

}  // namespace amdmem::record
