// The interpreter behind ImportTracer. It runs outlines as Python would run their files, on
// values that are mostly unknown. Where a test is open it takes both branches, imports nothing
// there, and forgets what the branches disagree on. Its parts are in the files tracer_*.cpp.
#pragma once

#include <set>
#include <unordered_map>

#include <span>
#include "python/import_trace.hpp"
#include "python/outline_queue.hpp"
#include "python/values.hpp"

namespace imgcheck {

using PythonScope = std::unordered_map<std::string, PythonValue>;

struct PythonModule {
  /// The module's __name__, and the name that it was found by, which differ for the main module.
  std::string name;
  std::string import_name;
  FoundModule found;
  std::string shown_path;
  /// Unset for a module that has no source, or whose source cannot be read.
  std::optional<Outline> outline;
  /// The outline of its .pyi file, once that was needed.
  std::optional<Outline> stub;
  bool is_own_code = false;
  /// The module's statements have started to run.
  bool is_imported = false;
  PythonScope scope;
  /// The modules that it has run `from ... import *` on.
  std::vector<PythonModule*> starred;
  /// Every name that a statement of it binds, in any branch. It is filled at its first use.
  std::optional<std::set<std::string>> bound;

  /// The absolute name of what an import statement in it names.
  std::string absolute(const std::string& written) const;
};

class Tracer {
 public:
  explicit Tracer(PythonSetting setting);
  ImportTrace run(const std::vector<PythonEntry>& entries);

 private:
  using Values = std::vector<PythonValue>;
  enum class Flow { running, returned, raised };

  /// A module's top level, or a call.
  struct Frame {
    PythonModule* module = nullptr;
    PythonScope* scope = nullptr;
    std::uint32_t line = 0;
    std::optional<PythonValue> result;
    /// A branch that may have been taken has returned, so what follows is not certain.
    bool may_have_left = false;
  };
  struct Binding {
    PythonScope* scope = nullptr;
    std::string name;
    std::optional<PythonValue> value;
  };

  bool is_certain() const;
  Frame& frame() { return frames_.back(); }
  Strings via() const;

  // tracer_statements.cpp
  PythonValue execute(const Syntax& node);
  void execute_return(const Syntax& statement);
  void execute_attempt(const Syntax& attempt);
  void execute_uncertain(const Syntax& node);
  PythonValue execute_either(const Syntax& first, const Syntax& second);
  void bind(PythonScope& scope, const std::string& name, PythonValue value);
  void assign(const Syntax& target, const PythonValue& value);
  /// Undoes the bindings from a position of the journal on, and gives what they were.
  std::vector<Binding> undo_from(std::size_t position);
  void forget_from(std::size_t position);
  void raise(const std::string& exception);

  // tracer_expressions.cpp
  PythonValue evaluate(const Syntax& node);
  PythonValue evaluate_logic(const Syntax& node);
  PythonValue look_up(const std::string& name);
  PythonValue attribute_of(const PythonValue& whole, const std::string& name);
  PythonValue evaluate_call(const Syntax& call);
  PythonValue call_function(const PythonValue& function, const Syntax& call,
                            const Values& arguments);

  // tracer_library.cpp
  std::optional<PythonValue> known_constant(const std::string& dotted);
  std::optional<PythonValue> read_metadata(const std::string& dotted, const PythonValue& first);
  std::optional<PythonValue> ask_about_package(const std::string& dotted, const Values& arguments);
  std::optional<PythonValue> call_known(const std::string& dotted, const Values& arguments);
  PythonValue variable(const Values& arguments);
  PythonValue subscript_of(const PythonValue& whole, const PythonValue& index, bool is_slice);

  // tracer_calls.cpp
  /// Gives a label for the call's result, by which later calls of its methods are known.
  PythonValue note_call(const std::string& callee, const Syntax& call, const Values& arguments);

  // tracer_imports.cpp
  PythonModule& module_named(const std::string& name);
  void read_source(PythonModule& module);
  void note_statement(const std::string& module, const std::string& name);
  void run_entry(const PythonEntry& entry);

  void run_module(PythonModule& module);
  /// Gives false when the module is not there.
  bool import_module(const std::string& name);
  /// Runs an import statement that is certain unless some module on its way is absent. If one is,
  /// or it is no import, this gives false and nothing has been imported.
  bool import_unless_absent(const Syntax& statement);
  bool may_appear(const std::string& name, const PythonModule* importer);
  void report_absent(const std::string& name);
  void execute_import(const Syntax& statement);
  void execute_import_from(const Syntax& statement);
  void import_where_present(const Strings& names);
  void note_possible_import(const ImportStatement& statement, const PythonModule& module);
  Strings note_imports_of(const PythonModule& module);
  void note_possible_imports();
  const ModuleFacts& facts_of(const std::string& name) const;

  // tracer_names.cpp
  const PythonValue* find_global(PythonModule& module, const std::string& name, int depth = 0);
  std::optional<PythonValue> lazy_name_from(PythonModule& module, const std::string& name);
  PythonValue name_from(PythonModule& module, const std::string& name, bool is_imported_from);
  void report_missing_attribute(PythonModule& module, const std::string& name, bool is_refused);
  bool is_of_other_package(const PythonModule& module);
  bool must_have_attribute(const PythonModule& module);
  void report_missing_name(PythonModule& module, const std::string& name, bool is_imported_from,
                           bool is_refused);
  bool may_define(PythonModule& module, const std::string& name,
                  std::set<const PythonModule*>& seen);
  std::string home_of_lazy_name(PythonModule& module, const std::string& name, int depth);

  PythonSetting setting_;
  OutlineQueue outlines_{setting_.finder, setting_.outline_at, setting_.threads};
  std::map<std::string, const ModuleFacts*, std::less<>> facts_;
  ImportTrace trace_;
  std::map<std::string, PythonModule> modules_;
  std::vector<Frame> frames_;
  /// The earlier values of what was bound under open tests.
  std::vector<Binding> journal_;
  /// The variables that the program has set.
  std::set<std::string> changed_variables_;
  /// The top-level packages that change the search path or make modules.
  std::set<std::string> dynamic_packages_;
  /// Those of them that may also supply top-level modules: they change the path, or their
  /// `__init__.py` makes modules.
  std::set<std::string> supplying_packages_;
  /// The statements for which import_unless_absent() has given false, so that it tries each once.
  std::set<const Syntax*> imports_of_absent_;
  Flow flow_ = Flow::running;
  std::string exception_;
  /// Something has run that may raise an exception.
  bool may_raise_ = false;
  bool may_have_exited_ = false;
  bool is_in_decorator_ = false;
  int open_tests_ = 0;
  int depth_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace imgcheck
