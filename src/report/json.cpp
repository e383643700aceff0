// Programs depend on these keys: add to them, but never rename or remove one. docs/json.md lists
// them.
#include <nlohmann/json.hpp>

#include "report/report.hpp"
#include "report/tally.hpp"

namespace imgcheck {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json or_null(const std::optional<Version>& version) {
  return version ? Json(version->str()) : Json();
}

template <typename Item, typename Convert>
Json array_of(const std::vector<Item>& items, Convert convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json finding_json(const Finding& finding) {
  Strings parts = finding.details;
  if (!finding.excuse.empty()) parts.push_back(finding.excuse);
  return {{"rule", finding.rule},
          {"severity", name_of(finding.severity)},
          {"waived", false},
          {"package", finding.package},
          {"version", finding.version},
          {"path", finding.path},
          {"message", finding.title + (parts.empty() ? "" : ": " + join(parts, "; "))},
          {"symptom", finding.symptom},
          {"help", finding.help}};
}

Json file_json(const FileResult& file) {
  return {{"path", file.path},       {"package", file.package},
          {"version", file.version}, {"coverage", name_of(file.coverage)},
          {"library", file.library}, {"cuda", file.cuda},
          {"code", file.code},       {"main", file.is_main && file.library.empty()},
          {"in_use", file.in_use}};
}

Json library_json(const LoadedLibrary& library) {
  const bool found = !library.path.empty();
  return {{"name", library.name},
          {"needed_by", library.needed_by},
          {"demand", name_of(library.demand)},
          {"path", found ? Json(library.path) : Json()},
          {"reason", found ? Json(name_of(library.reason)) : Json()}};
}

Json step_json(const Step& step) {
  return {{"step", step.name}, {"status", name_of(step.status)}, {"call", step.call},
          {"code", step.code}, {"detail", step.detail},          {"library", step.library}};
}

Json gpu_json(const HostGpu& gpu) {
  const auto& trials = gpu.plan.fatbins;
  return {{"index", gpu.index},
          {"name", gpu.name},
          {"uuid", gpu.uuid},
          {"compute_capability", capability_name(gpu.sm)},
          {"clock_mhz", gpu.clock_mhz},
          {"memory_total", gpu.total_memory},
          {"memory_free", gpu.free_memory ? Json(*gpu.free_memory) : Json()},
          {"probe", array_of(gpu.steps, step_json)},
          {"fatbins_tried",
           std::count_if(trials.begin(), trials.end(),
                         [](const FatbinTrial& one) { return one.result.has_value(); })},
          {"fatbins_as_predicted",
           std::count_if(trials.begin(), trials.end(), [](const FatbinTrial& one) {
             return one.result && one.result == one.predicted;
           })}};
}

Json support_json(const Support& support) {
  return {{"compute_capability", capability_name(support.sm)},
          {"example", support.example},
          {"verdict", name_of(support.verdict)},
          {"jit", support.needs_jit}};
}

Json target_json(const TargetResult& result) {
  const Target target =
      result.target.value_or(Target{.id = "host", .name = "host", .runtime = Runtime::none});
  Json json = {{"source", result.source},
               {"id", target.id},
               {"name", target.name},
               {"compute_capability", result.target ? Json(capability_name(target.sm)) : Json()},
               {"driver", result.target ? Json(target.driver.str()) : Json()},
               {"driver_assumed", target.driver_assumed},
               {"oldest_driver", or_null(result.oldest_driver)},
               {"cpu", name_of(result.cpu)},
               {"runtime", name_of(target.runtime)},
               {"verdict", name_of(result.verdict())},
               {"files", array_of(result.files, file_json)},
               {"findings", array_of(result.findings, finding_json)}};
  if (!result.libraries.empty()) json["libraries"] = array_of(result.libraries, library_json);
  if (!result.gpus.empty()) json["gpus"] = array_of(result.gpus, gpu_json);
  if (!result.target) json["support"] = array_of(result.support, support_json);
  return json;
}

Json source_json(const SourceResult& source) {
  return {{"name", source.name}, {"needs_from_outside", source.needs_from_outside}};
}

Json counts_json(const Tally::Counts& counts) {
  Json json = Json::object();
  for (const auto& [name, count] : counts) json[name] = count;
  return json;
}

Json tally_json(const Tally& tally) {
  return {{"fatbins", tally.fatbins},
          {"sass", counts_json(tally.sass)},
          {"ptx", counts_json(tally.ptx)},
          {"lto", counts_json(tally.lto)},
          {"not_understood", counts_json(tally.not_understood)},
          {"ptx_isa", tally.ptx_isa},
          {"compression", tally.compression}};
}

Json entry_json(const fatbin::Entry& entry) {
  Json json = {{"name", entry.code.name()},
               {"size", entry.size},
               {"compression", name_of(entry.code.compression)}};
  if (entry.code.kind == fatbin::Kind::ptx) json["isa"] = entry.code.isa.str();
  return json;
}

Json container_json(const Fatbin& fatbin) {
  return {{"place", fatbin.place},
          {"offset", fatbin.container.range.offset},
          {"size", fatbin.container.range.size},
          {"entries", array_of(fatbin.container.entries, entry_json)}};
}

}  // namespace

std::string check_as_json(const Result& result, Style /*style*/) {
  return dump({{"schema", kSchema},
               {"verdict", name_of(result.verdict())},
               {"sources", array_of(result.sources, source_json)},
               {"targets", array_of(result.targets, target_json)}});
}

std::string listing_as_json(const std::vector<ListedFile>& files, Style style) {
  Json listed = Json::array();
  Json unreadable = Json::array();
  for (const ListedFile& file : files) {
    if (!file.problem.empty()) unreadable.push_back({{"path", file.path}, {"cause", file.problem}});
    if (file.fatbins.empty()) continue;
    Json json = {{"path", file.path}};
    json.update(tally_json(tally(file.fatbins)));
    for (const std::string& place : places_of(file.fatbins))
      json["places"][place] = tally_json(tally(file.fatbins, place));
    if (style.verbosity == Verbosity::verbose)
      json["containers"] = array_of(file.fatbins, container_json);
    listed.push_back(std::move(json));
  }
  return dump({{"schema", kSchema}, {"files", listed}, {"unreadable", unreadable}});
}

std::string host_as_json(const Host& host, const Findings& findings, Style /*style*/) {
  return dump({{"schema", kSchema},
               {"kind", "host"},
               {"verdict", name_of(verdict_of(findings))},
               {"driver", or_null(host.driver())},
               {"cuda", or_null(host.cuda)},
               {"libcuda", host.libcuda_path},
               {"cpu", name_of(kThisCpu)},
               {"gpus", array_of(host.gpus, gpu_json)},
               {"findings", array_of(findings, finding_json)}});
}

std::string targets_as_json(const std::vector<KnownTarget>& targets, Style /*style*/) {
  const auto convert = [](const KnownTarget& target) -> Json {
    return {{"name", target.name},
            {"kind", target.cloud.empty() ? "gpu" : "instance"},
            {"cloud", target.cloud.empty() ? Json() : Json(target.cloud)},
            {"gpu", target.gpu->name},
            {"compute_capability", capability_name(target.gpu->sm)},
            {"cpu", target.cpu ? Json(name_of(*target.cpu)) : Json()}};
  };
  return dump({{"schema", kSchema}, {"targets", array_of(targets, convert)}});
}

}  // namespace imgcheck
