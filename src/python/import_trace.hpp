// Which modules a Python program is certain to import, worked out from their outlines. Nothing is
// run.
//
// "Certain" stops containers, so it has to be sound: the real program imports every such module,
// unless it fails first. Anything behind a condition that the files do not settle is only listed as
// possible.
#pragma once

#include <functional>

#include <memory>
#include <set>
#include "python/library_call.hpp"
#include "python/module_finder.hpp"
#include "python/outline.hpp"
#include "util/truth.hpp"

namespace imgcheck {

/// What no .py file shows about a module. matrices/python_modules.toml explains the fields.
struct ModuleFacts {
  Strings names;
  Strings imports;
  Strings imports_when_called;
  Strings removed_names;
  std::string replaced_by;
  std::string package;
  bool is_built_in = false;
  bool is_standard = false;
  bool runs_other_code = false;
};

struct PythonEntry {
  enum class Kind { script, module, imported_module, code };
  Kind kind = Kind::script;
  /// A path, a dotted name, or the text after -c.
  std::string what;
};

struct ImportedModule {
  std::string name;
  FoundModule::Kind kind = FoundModule::Kind::source;
  std::string path;
  /// The statements that lead to it, such as "main.py:3".
  Strings via;
};

struct ImportFailure {
  enum class Kind { no_module, no_name, raises };
  Kind kind = Kind::no_module;
  std::string module;
  /// The name that the module lacks, after a dot if it is used as an attribute, or the exception
  /// that it raises.
  std::string name;
  /// The file with the statement that fails.
  std::string importer;
  /// Where the module is, or would be without its suffix. It is empty for an absent top-level
  /// module.
  std::string place;
  /// Code that ran earlier may have supplied the module.
  bool may_be_supplied = false;
  Strings via;
  /// No statement of the module could bind the missing name, though it may write to its globals().
  bool is_never_written = false;
  /// The submodule that was asked for, such as "protobuf" when "google" is absent. It may be empty.
  std::string wanted_part;
  /// A handler raises another error in its place, which `except ModuleNotFoundError` lets through.
  bool is_raised_as_other = false;
};

/// A top-level module that some code imports, though perhaps not in this run.
struct PossibleImport {
  bool is_by_own_code = false;
  /// Every such import is in a `try` that swallows its failure.
  bool is_guarded = true;
  Strings via;
};

struct ImportTrace {
  std::vector<ImportedModule> certain;
  std::map<std::string, PossibleImport> possible;
  std::vector<ImportFailure> failures;
  /// The dotted names that the job's own code uses, each with its file.
  std::map<std::string, std::string> uses;
  /// The dotted names that are used as decorators outside their own packages.
  std::set<std::string> library_uses;
  /// The calls of libraries that the job's own code is certain to make.
  std::vector<LibraryCall> calls;
  /// The job's own certain imports of libraries, as Python statements.
  Strings statements;
  /// Why the job may import what was not seen. It is empty when it was followed to the end.
  std::string why_incomplete;
};

struct PythonSetting {
  ModuleFinder finder;
  /// Takes a path. Gives nothing for a file that cannot be read.
  std::function<std::optional<Outline>(const std::string&)> outline_at;
  std::vector<const ModuleFacts*> facts;
  Environment environment;
  /// Whether the interpreter has a module of the standard library compiled in.
  std::function<Truth(const std::string&)> has_built_in;
  /// How many threads may call `outline_at` at once.
  unsigned threads = 1;
};

class Tracer;

/// One Python process.
class ImportTracer {
 public:
  explicit ImportTracer(PythonSetting setting);

  /// Runs the entries one after another, and gives what they add to the process.
  ImportTrace run(const std::vector<PythonEntry>& entries);

 private:
  std::shared_ptr<Tracer> tracer_;
};

}  // namespace imgcheck
