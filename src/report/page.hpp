// Text for a terminal. Everything goes through here, so nothing from an image can control it.
#pragma once

#include "report/grid.hpp"
#include "report/report.hpp"

namespace imgcheck {

enum class Colour { plain, red, yellow, green, cyan, bold };

class Page {
 public:
  explicit Page(Style style) : style_(style) {}

  bool verbose() const { return style_.verbosity == Verbosity::verbose; }
  bool quiet() const { return style_.verbosity == Verbosity::quiet; }

  Page& add(std::string_view text, Colour colour = Colour::plain);
  void line(std::string_view text = "", Colour colour = Colour::plain);
  /// An indented line, folded at spaces to the width of the page.
  void item(std::string_view text);
  /// One empty line, however often it is asked for.
  void gap();
  /// Columns padded to line up.
  void table(const std::vector<Strings>& rows, std::string_view indent = "  ");

  std::string take();

 private:
  Style style_;
  std::string text_;
};

inline Colour colour_of(Verdict verdict) {
  if (verdict == Verdict::pass) return Colour::green;
  return verdict == Verdict::warn ? Colour::yellow : Colour::red;
}

/// Shows findings, with those that have one cause folded together unless the page is verbose.
void add_findings(Page& page, const std::vector<MergedFinding>& merged);
void add_findings(Page& page, const Findings& findings);
void add_plan(Page& page, const std::string& heading, const Plan& plan);
void add_plans(Page& page, const Result& result);
/// "GPU 0: test module from SASS passed, ..."
void add_probe_steps(Page& page, const HostGpu& gpu);

}  // namespace imgcheck
