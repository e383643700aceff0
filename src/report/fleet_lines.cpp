#include "report/fleet_lines.hpp"

#include <map>

#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

Strings describe_fleet(const FleetAccount& account) {
  Strings lines;
  if (!account.assumed_driver.empty())
    lines.push_back(text("assuming driver {} on every machine", account.assumed_driver));
  std::map<std::string, Strings> by_reason;
  for (const LeftOut& one : account.left_out) by_reason[one.reason].push_back(one.name);
  if (!by_reason.empty())
    lines.push_back(text("fleet: {} checked, {} skipped", counted(account.judged, "machine"),
                         with_commas(account.left_out.size())));
  for (const auto& [reason, names] : by_reason)
    lines.push_back(text("skipped ({}): {}", reason, listed(names)));
  if (!account.without_driver.empty())
    lines.push_back(text("no driver version is given for {}; assuming the newest",
                         listed(account.without_driver)));
  if (!account.with_branch_only.empty())
    lines.push_back(text("only a driver branch is given for {}; assuming its newest release",
                         listed(account.with_branch_only)));
  return lines;
}

}  // namespace imgcheck
