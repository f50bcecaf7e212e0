#pragma once

#include "amdmem/render/web_page.h"

// Each gives the markup under one of the page's headings, or nothing if it has nothing to show.
namespace amdmem::render::html {

std::string findings_section(const analysis::SharingReport& sharing);
std::string lines_section(const analysis::SharingReport& sharing);
std::string matrix_section(const analysis::SharingReport& sharing);
std::string levels_section(const std::vector<analysis::LevelLatency>& levels);
std::string heat_section(const std::vector<analysis::HeatMap>& maps);

// A cache line byte by byte: its fields, and a row for each thread.
std::string line_picture(const analysis::CacheLine& line, uint32_t line_size);

}  // namespace amdmem::render::html
