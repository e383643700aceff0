// From the rows of the `profile`, `feature` and `need` tables to the Matrix.
#include "matrix/row_reading.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

void read_profile(TomlRow& row, Profile& out) {
  out.title = row.string("title");
  if (out.title.empty()) out.title = row.key();
  out.packages = package_patterns(row, "packages");
  out.cpu_packages = package_patterns(row, "cpu_packages");
  out.cpu_help = row.string("cpu_help");
  out.conda_build = row.string("conda_build");
  out.variant_marks = row.strings("variant_marks");
  out.main = row.strings("main");
  out.build_info = row.string("build_info");
  out.cuda_keys = row.strings("cuda_keys");
  out.cudnn_keys = row.strings("cudnn_keys");
  out.libraries = row.strings("libraries");
  out.opened_by = row.strings("opened_by");
  out.startup = row.strings("startup");
  out.imports = row.string("imports");
  out.preloads = row.strings("preloads");
  out.init_file = row.string("init_file");
  out.preloads_first_if = row.string("preloads_first_if");
  out.preloads_only_if = row.string("preloads_only_if");
  out.preload_call = row.string("preload_call");
  out.preloads_for_required = row.flag("preloads_for_required");
  out.finds_for_others = row.flag("finds_for_others");
  out.optional_libraries = row.strings("optional_libraries");
  out.same_cuda_as = row.string("same_cuda_as");
  out.symbols = row.strings("symbols");
  out.linked_by = row.strings("linked_by");
  out.rebuild = row.string("rebuild");
  out.rebuild_separator = row.string("rebuild_separator");
  out.compiles = row.flag("compiles");
  out.compilers = row.strings("compilers");
  out.own_directories = row.strings("own_directories");
  out.single_gpu_kernels = row.strings("single_gpu_kernels");
  out.host_only_parts = row.strings("host_only_parts");
  out.same_cuda_minor_before = row.version("same_cuda_minor_before");
  out.cuda_variable = row.string("cuda_variable");
  out.version_leader = row.string("version_leader");
  out.optional_below = capability(row, "optional_below");
}

/// The field without which a need of that kind says nothing.
void require_fields_of_kind(TomlRow& row, const Need& need) {
  using Kind = Need::Kind;
  if (need.kind <= Kind::file && need.places.empty() && need.compiler.empty())
    row.fail("places", "is missing");
  if ((need.kind == Kind::library || need.kind == Kind::package) && need.names.empty())
    row.fail("names", "is missing");
  if (need.kind == Kind::variable) required_string(row, "variable");
  if (need.kind == Kind::capability) required_string(row, "capability");
  if (need.kind == Kind::driver) required_string(row, "driver");
}

/// A need with steps and no `install` is described by their commands.
void read_steps(TomlRow& row, Need& out) {
  const Strings kinds = {"pip", "reinstall", "apt", "run"};
  const Strings commands = {"pip install ", "pip install --force-reinstall --no-deps ",
                            "apt-get update && apt-get install -y ", ""};
  Strings described;
  for (const std::string& written : row.strings("steps")) {
    const std::size_t colon = written.find(": ");
    const auto kind = std::ranges::find(kinds, written.substr(0, colon));
    if (kind == kinds.end() || colon == std::string::npos)
      row.fail("steps", text(R"(must list steps such as "pip: ninja", not "{}")", written));
    const Need::Step& step = out.steps.emplace_back(
        Need::Step{static_cast<Need::Step::Kind>(kind - kinds.begin()), written.substr(colon + 2)});
    described.push_back(commands[kind - kinds.begin()] + (step.kind < Need::Step::Kind::apt
                                                              ? shell_word(step.argument)
                                                              : step.argument));
  }
  if (out.install.empty()) out.install = join(described, " && ");
}

void read_need(TomlRow& row, Need& out) {
  required_string(row, "kind");
  out.kind =
      static_cast<Need::Kind>(row.choice("kind",
                                         {"program", "file", "library", "package", "variable",
                                          "capability", "driver", "runtime", "user", "writable"},
                                         0));
  out.title = required_string(row, "title");
  out.install = row.string("install");
  read_steps(row, out);
  out.install_for = row.string("install_for");
  out.symptom = row.string("symptom");
  out.gpus = gpu_ranges(row, "gpus");
  out.for_versions = version_specifiers(row, "for_versions");
  out.part_of = row.string("part_of");
  out.of_programs = row.strings("of_programs");
  out.places = row.strings("places");
  out.stops_at = row.strings("stops_at");
  out.installed_by = package_patterns(row, "installed_by");
  out.compiler = row.string("compiler");
  out.variable = row.string("variable");
  out.variable_is_name = row.flag("variable_is_name");
  out.wrappers = row.strings("wrappers");
  out.names =
      out.kind == Need::Kind::package ? package_patterns(row, "names") : row.strings("names");
  out.covers = row.strings("covers");
  out.versions = version_specifiers(row, "versions");
  out.refused = row.strings("refused");
  out.values = row.strings("values");
  out.is_for_same_cuda = row.flag("same_cuda");
  out.installed_with = row.string("installed_with");
  out.for_sign = row.string("for_sign");
  out.capability = row.string("capability");
  out.driver = row.version("driver").value_or(Version());
  require_fields_of_kind(row, out);
}

void read_conditions(TomlRow& row, Feature& out) {
  out.packages = package_patterns(row, "packages");
  out.users_of = row.strings("users_of");
  out.when = row.strings("when");
  out.when_requested = row.strings("when_requested");
  out.used_as = row.strings("used_as");
  out.versions = version_specifiers(row, "versions");
  out.core_on = gpu_ranges(row, "core_on");
  out.gpus = gpu_ranges(row, "gpus");
  out.beside = package_requirements(row, "beside");
}

void read_feature(TomlRow& row, Feature& out) {
  out.id = lower(split(row.key(), " ").front());
  if (out.id.empty()) row.fail("", "must start with the feature's id");
  out.about = required_string(row, "about");
  read_conditions(row, out);
  out.use = static_cast<Feature::Use>(row.choice("use", {"core", "optional", "on-request"}, 1));
  out.is_primary = row.flag("primary");
  out.is_chosen_by_argument = row.flag("chosen_by_argument");
  out.is_only_if_asked = row.flag("only_if_asked");
  out.without = static_cast<Feature::Without>(row.choice("without", {"error", "cpu", "slower"}, 0));
  out.files = row.strings("files");
  out.picks_files = row.flag("picks_files");
  out.libraries = row.strings("libraries");
  for (const std::string& entry : row.strings("needs")) {
    Strings& alternatives = out.needs.emplace_back();
    for (const std::string_view key : split(entry, "|")) alternatives.emplace_back(trim(key));
  }
  out.features = row.strings("features");
  out.import_code = row.string("import");
  out.smoke_code = row.string("smoke");
  out.checked_on = row.string("checked_on");
  const Strings ways = {"source", "import", "job"};
  out.confirmed = ways[row.choice("confirmed", ways, 0)];
}

void read_call(TomlRow& row, CallRow& out) {
  out.packages = package_patterns(row, "packages");
  out.versions = version_specifiers(row, "versions");
  out.beside = package_requirements(row, "beside");
  out.callers = row.strings("callers");
  if (out.callers.empty()) row.fail("callers", "is missing");
}

void read_setting(TomlRow& row, Setting& out) {
  read_call(row, out);
  out.names = row.strings("names");
  out.variable = row.string("variable");
  out.values = row.strings("values");
  out.gpus = gpu_ranges(row, "gpus");
  out.instead = row.string("instead");
  out.symptom = row.string("symptom");
}

void read_model_loader(TomlRow& row, ModelLoader& out) {
  read_call(row, out);
  out.model = row.strings("model");
  out.number_type = row.strings("number_type");
  out.default_type = row.string("default_type");
  out.divided_by = row.strings("divided_by");
  out.copies = row.strings("copies");
  out.only_with = row.strings("only_with");
  out.unless = row.strings("unless");
  out.other_machines = row.strings("other_machines");
  out.loads_head = row.flag("loads_head");
}

template <typename Row>
Strings keys_of(const std::vector<Row>& rows) {
  Strings keys;
  for (const Row& row : rows) keys.push_back(row.key);
  return keys;
}

void require_known(const TomlRow& row, const std::string& field, const std::string& key,
                   const Strings& known) {
  if (!has(known, key))
    row.fail(field, text("names \"{}\", which is not known{}", key, did_you_mean(key, known)));
}

}  // namespace

void read_profiles(TomlTables& tables, Matrix& matrix) {
  std::vector<TomlRow>& need_rows = tables.rows("need");
  std::vector<TomlRow>& feature_rows = tables.rows("feature");
  read_table(tables.rows("profile"), matrix.profiles, read_profile);
  read_table(tables.rows("setting"), matrix.settings, read_setting);
  read_table(tables.rows("model_loader"), matrix.model_loaders, read_model_loader);
  read_table(need_rows, matrix.needs, read_need);
  read_table(feature_rows, matrix.features, read_feature);
  const Strings needs = keys_of(matrix.needs);
  for (std::size_t index = 0; index < need_rows.size(); ++index) {
    Need& need = matrix.needs[index];
    if (!need.part_of.empty()) require_known(need_rows[index], "part_of", need.part_of, needs);
    if (need.compiler.empty()) continue;
    require_known(need_rows[index], "compiler", need.compiler, keys_of(matrix.compilers));
    if (need.places.empty()) need.places = matrix.compiler(need.compiler)->paths;
  }
  const Strings ids = matrix.feature_ids();
  for (std::size_t index = 0; index < feature_rows.size(); ++index) {
    const Feature& feature = matrix.features[index];
    for (const Strings& alternatives : feature.needs) {
      for (const std::string& key : alternatives)
        require_known(feature_rows[index], "needs", key, needs);
    }
    for (const std::string& id : feature.features)
      require_known(feature_rows[index], "features", id, ids);
  }
}

}  // namespace imgcheck
