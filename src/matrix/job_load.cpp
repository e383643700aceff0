// From the rows of the tables about jobs to the Matrix.
#include "matrix/row_reading.hpp"

namespace imgcheck {
namespace {

Strings names_or_key(TomlRow& row) {
  const Strings names = row.strings("names");
  return names.empty() ? Strings{row.key()} : names;
}

void read_launcher(TomlRow& row, LauncherRow& out) {
  out.names = names_or_key(row);
  out.starts = static_cast<Launcher::Starts>(row.choice(
      "starts", {"program", "python", "application", "hosted-code", "nothing", "download"}, 0));
  out.subcommand = row.string("subcommand");
  out.options_with_values = row.strings("options_with_values");
  out.directory_options = row.strings("directory_options");
  out.after = row.string("after");
  out.takes_user = row.flag("takes_user");
  out.takes_operand = row.flag("takes_operand");
  out.has_many_options = row.flag("has_many_options");
  out.environment = row.string("environment");
}

void read_module(TomlRow& row, ModuleRow& out) {
  out.names = names_or_key(row);
  out.imports = row.strings("imports");
  out.imports_when_called = row.strings("imports_when_called");
  out.removed_names = row.strings("removed_names");
  out.replaced_by = row.string("replaced_by");
  out.package = row.string("package");
  out.is_built_in = row.flag("built_in");
  out.is_standard = row.flag("standard");
  out.is_core = row.flag("core");
  out.only_beside = package_requirements(row, "only_beside");
  out.suppliers = package_patterns(row, "suppliers");
  out.tests_versions_of = package_patterns(row, "tests_versions_of");
  out.same_version = package_patterns(row, "same_version");
  out.untested_if = row.string("untested_if");
  out.runs_other_code = row.flag("runs_other_code");
}

void read_system_library(TomlRow& row, SystemLibrary& out) { out.names = row.strings("names"); }

}  // namespace

void read_job_tables(TomlTables& tables, Matrix& matrix) {
  read_table(tables.rows("launcher"), matrix.launchers, read_launcher);
  read_table(tables.rows("module"), matrix.modules, read_module);
  read_table(tables.rows("system_library"), matrix.system_libraries, read_system_library);
}

}  // namespace imgcheck
