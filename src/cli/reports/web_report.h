#pragma once

#include "amdmem/cli/command.h"
#include "amdmem/render/web_page.h"
#include "input_options.h"

namespace amdmem::cli {

Option html_option();

// "--pid 12", for each of these options that was given.
std::vector<std::string> as_typed(const std::vector<const Field*>& fields);

// Every command writes the same page. Each brings its own part in `page`, and the rest is worked
// out here.
void write_web_report(const std::string& path, const InputOptions& inputs,
                      const analysis::Sessions& sessions, render::WebPage page, Console& console);

}  // namespace amdmem::cli
