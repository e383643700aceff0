// The text of each command.
#pragma once

#include "report/page.hpp"

namespace imgcheck {

std::string check_as_text(const Result& result, Style style);
std::string grid_as_text(const Result& result, Style style);
std::string requirements_as_text(const Requirements& requirements, Style style);
std::string difference_as_text(const Difference& difference, Style style);
std::string explanation_as_text(const Explanation& explanation, Style style);

void add_waivers(Page& page, const Result& result);

}  // namespace imgcheck
