#include "support/product.hpp"

#include <set>

#include <nlohmann/json.hpp>

namespace testing {
namespace {

using Json = nlohmann::json;

Json find(const Ran& ran, const std::string& pointer) {
  const Json json = Json::parse(ran.out, nullptr, false);
  if (json.is_discarded())
    throw std::runtime_error("imgcheck wrote no JSON:\n" + ran.out + ran.err);
  const Json::json_pointer place(pointer);
  return json.contains(place) ? json[place] : Json("");
}

std::string as_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string findings_of(int target) { return "/targets/" + std::to_string(target) + "/findings"; }

}  // namespace

Ran imgcheck_run(const Strings& arguments, const Strings& environment) {
  return run(Strings{imgcheck_path()} + arguments, environment);
}

Report::Report(const Strings& arguments, const Strings& environment)
    : ran_(imgcheck_run(Strings{"--format", "json"} + arguments, environment)) {}

std::string Report::at(const std::string& pointer) const { return as_text(find(ran_, pointer)); }

std::size_t Report::count(const std::string& pointer) const { return find(ran_, pointer).size(); }

std::string Report::problems(int target) const {
  std::set<std::string> names;
  for (const Json& one : find(ran_, findings_of(target))) {
    if (one.at("severity") != "note")
      names.insert(as_text(one.at("severity")) + ":" + as_text(one.at("rule")));
  }
  return imgcheck::join({names.begin(), names.end()}, " ");
}

std::string Report::finding(const std::string& rule, const std::string& key, int target) const {
  for (const Json& one : find(ran_, findings_of(target))) {
    if (one.at("rule") == rule) return as_text(one.at(key));
  }
  return "";
}

std::string Report::file(const std::string& suffix, const std::string& key) const {
  for (const Json& one : find(ran_, "/targets/0/files")) {
    if (as_text(one.at("path")).ends_with(suffix)) return as_text(one.at(key));
  }
  return "";
}

std::string Report::library(const std::string& name, const std::string& key) const {
  for (const Json& one : find(ran_, "/targets/0/libraries")) {
    if (one.is_object() && one.at("name") == name) return as_text(one.at(key));
  }
  return "";
}

Report check(const std::string& source, const std::string& target, const Strings& more) {
  return Report(Strings{source, "--target", target} + more);
}

}  // namespace testing
