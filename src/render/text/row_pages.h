#pragma once

#include "amdmem/analysis/report.h"
#include "amdmem/base/output.h"
#include "amdmem/base/parallel.h"
#include "text_buffer.h"

namespace amdmem::render {

// Calls write(row, row_number, text) for each of an event's rows, in parallel, and prints the
// text in the rows' order.
template <class Write>
void print_rows(const analysis::Report& report, const analysis::EventReport& event, unsigned jobs,
                Output& out, Write write) {
  struct alignas(kWorkerAlignment) Worker {
    analysis::RowPage page;
    TextBuffer text;
  };
  std::vector<uint64_t> first_rows{0};
  for (const size_t page : event.pages) {
    first_rows.push_back(first_rows.back() + report.rows->page_sizes[page]);
  }
  // A huge report has large pages, and each worker holds the text of one.
  constexpr uint64_t kMostRowsHeld = 400'000;
  const uint64_t affordable = kMostRowsHeld * event.pages.size() / (event.row_count + 1) + 1;
  std::vector<Worker> workers;
  while (workers.size() < std::min<uint64_t>({jobs, affordable, event.pages.size()})) {
    workers.push_back({analysis::RowPage(*report.rows)});
  }
  parallel_in_order(
      event.pages.size(), workers.size(),
      [&](size_t index, unsigned number) {
        Worker& worker = workers[number];
        worker.page.load(event.pages[index]);
        worker.text.clear();
        for (size_t i = 0; i < worker.page.size(); ++i) {
          write(worker.page[i], first_rows[index] + i, worker.text);
        }
      },
      [&](size_t /*index*/, unsigned number) { out.write(workers[number].text.text()); });
}

}  // namespace amdmem::render
