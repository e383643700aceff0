#include <utility>

#include "python/tracer.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

std::string top_of(std::string_view name) { return std::string(name.substr(0, name.find('.'))); }
std::string parent_of(const std::string& name) {
  return contains(name, ".") ? name.substr(0, name.rfind('.')) : "";
}

}  // namespace

std::string PythonModule::absolute(const std::string& written) const {
  return absolute_module(written, import_name, !found.directories.empty());
}

Tracer::Tracer(PythonSetting setting) : setting_(std::move(setting)) {
  for (const ModuleFacts* facts : setting_.facts) {
    for (const std::string& name : facts->names) facts_[name] = facts;
    if (setting_.finder.find(facts->replaced_by).kind != FoundModule::Kind::absent)
      setting_.finder.replace(facts->names.front(), facts->replaced_by);
  }
}

const ModuleFacts& Tracer::facts_of(const std::string& name) const {
  static const ModuleFacts none;
  const auto found = facts_.find(name);
  return found != facts_.end() ? *found->second : none;
}

Strings Tracer::via() const {
  Strings chain;
  for (const Frame& one : frames_) {
    if (one.line != 0) chain.push_back(text("{}:{}", one.module->shown_path, one.line));
  }
  return chain;
}

PythonModule& Tracer::module_named(const std::string& name) {
  const auto [place, is_new] = modules_.try_emplace(name);
  PythonModule& module = place->second;
  if (!is_new) return module;
  module.name = module.import_name = name;
  module.found = setting_.finder.find(name);
  // A built-in module comes before any directory of its name, such as /sys.
  if (module.found.kind == FoundModule::Kind::name_space && facts_of(name).is_standard)
    module.found = {};
  read_source(module);
  return module;
}

void Tracer::read_source(PythonModule& module) {
  module.shown_path = setting_.finder.shown_path(module.found.path);
  const Strings& sites = setting_.finder.path().sites;
  module.is_own_code = !module.found.path.empty() && !is_library_path(module.found.path) &&
                       std::ranges::none_of(sites, [&](const std::string& site) {
                         return is_within(module.found.path, site);
                       });
  if (module.found.kind == FoundModule::Kind::source)
    module.outline = outlines_.take(module.found.path);
  if (module.outline && module.outline->is_malformed) module.outline.reset();
}

void Tracer::run_module(PythonModule& module) {
  module.is_imported = true;
  if (!module.found.path.empty())
    trace_.certain.push_back({module.import_name, module.found.kind, module.found.path, via()});
  // The job's own code also imports by using a lazy name.
  if (!frames_.empty() && frame().module->is_own_code && is_library_path(module.found.path))
    add_once(trace_.statements, "import " + module.import_name);
  if (!module.outline) {
    if (module.is_own_code || module.found.kind == FoundModule::Kind::bytecode ||
        module.found.kind == FoundModule::Kind::source)
      trace_.why_incomplete = module.shown_path + " could not be read as Python source";
  } else {
    if (module.outline->changes_path || module.outline->makes_modules)
      dynamic_packages_.insert(top_of(module.name));
    if (module.outline->changes_path ||
        (module.outline->makes_modules && (module.is_own_code || !contains(module.name, "."))))
      supplying_packages_.insert(top_of(module.name));
    if (module.outline->changes_path && module.is_own_code) {
      setting_.finder.path().is_incomplete = true;
      trace_.why_incomplete = module.shown_path + " changes sys.path";
    }
    outlines_.expect_imports_of(*module.outline, module.import_name,
                                !module.found.directories.empty());
    frames_.push_back({&module, &module.scope});
    const bool was_in_decorator = std::exchange(is_in_decorator_, false);
    execute(module.outline->body);
    is_in_decorator_ = was_in_decorator;
    if (flow_ == Flow::raised && exception_ != "SystemExit" && is_certain())
      trace_.failures.push_back({ImportFailure::Kind::raises, module.name, exception_,
                                 module.found.path, module.found.path, true, via()});
    flow_ = Flow::running;
    frames_.pop_back();
  }
  import_where_present(facts_of(module.name).imports);
}

void Tracer::import_where_present(const Strings& names) {
  for (const std::string& name : names) {
    const FoundModule& found = setting_.finder.find(name);
    if (found.kind != FoundModule::Kind::absent) import_module(name);
    // Only a package's record can tell whether such a module is gone or was never there.
    const Strings& around = setting_.finder.find(parent_of(name)).directories;
    if (found.path.empty() && !around.empty())
      trace_.failures.push_back({ImportFailure::Kind::no_module, name, "", "",
                                 join_path(around.front(), split(name, ".").back()), true, via()});
  }
}

/// Whether a module that has no file may be supplied at run time.
bool Tracer::may_appear(const std::string& name, const PythonModule* importer) {
  const std::string parent = parent_of(name);
  // No package makes up for a module that Python was built without.
  if (facts_of(name).is_built_in) return setting_.finder.path().is_incomplete;
  if (parent.empty()) {
    // The importer's directory counts too, since distutils may be a part of setuptools.
    return setting_.finder.path().is_incomplete ||
           (importer != nullptr &&
            (supplying_packages_.contains(std::string(split(importer->shown_path, "/").front())) ||
             supplying_packages_.contains(top_of(importer->name)) ||
             (importer->outline && importer->outline->makes_modules)));
  }
  return dynamic_packages_.contains(top_of(name)) ||
         setting_.finder.find(parent).kind != FoundModule::Kind::source;
}

void Tracer::report_absent(const std::string& name) {
  const PythonModule* importer = frames_.empty() ? nullptr : frame().module;
  const FoundModule& around = setting_.finder.find(parent_of(name));
  const bool is_dynamic = may_appear(name, importer);
  if (!is_certain()) {
    may_raise_ = true;
    if (!is_dynamic && !may_have_exited_) raise("ModuleNotFoundError");
    return;
  }
  const std::string place = around.directories.empty()
                                ? ""
                                : join_path(around.directories.front(), split(name, ".").back());
  trace_.failures.push_back({ImportFailure::Kind::no_module, name, "",
                             importer != nullptr ? importer->found.path : "", place, is_dynamic,
                             via()});
}

bool Tracer::import_module(const std::string& name) {
  constexpr std::size_t kMostParts = 32;
  if (name.empty() || std::cmp_greater(std::ranges::count(name, '.'), kMostParts)) return false;
  if (const auto known = modules_.find(name); known != modules_.end() && known->second.is_imported)
    return true;
  const std::string parent = parent_of(name);
  const std::size_t failures = trace_.failures.size();
  if (!parent.empty() && !import_module(parent)) {
    if (trace_.failures.size() > failures && trace_.failures.back().module == parent)
      trace_.failures.back().wanted_part = name.substr(parent.size() + 1);
    return false;
  }
  const ModuleFacts& facts = facts_of(top_of(name));
  const bool has_standard_library = !setting_.finder.path().standard_library.empty();
  const FoundModule& found = setting_.finder.find(name);
  const bool is_assumed = (facts.is_built_in && setting_.has_built_in(top_of(name)) != Truth::no) ||
                          (facts.is_standard && !has_standard_library) ||
                          (!parent.empty() && setting_.finder.find(parent).directories.empty());
  if (found.kind == FoundModule::Kind::absent && !is_assumed) {
    report_absent(name);
    return false;
  }
  if (!is_certain()) {
    may_raise_ = true;
    return true;
  }
  // Its parent may have imported it by now.
  if (PythonModule& module = module_named(name); !module.is_imported) run_module(module);
  if (!parent.empty())
    module_named(parent).scope.try_emplace(name.substr(parent.size() + 1),
                                           PythonValue{PythonValue::Kind::module, name});
  return true;
}

bool Tracer::import_unless_absent(const Syntax& statement) {
  const bool is_import =
      statement.is(Syntax::Kind::import) || statement.is(Syntax::Kind::import_from);
  if (!is_import || !is_certain() || imports_of_absent_.contains(&statement)) return false;
  const std::size_t certain = trace_.certain.size();
  const std::size_t failures = trace_.failures.size();
  const std::size_t statements = trace_.statements.size();
  execute(statement);
  const auto of_module = std::find_if(
      trace_.failures.begin() + static_cast<std::ptrdiff_t>(failures), trace_.failures.end(),
      [](const ImportFailure& one) { return one.kind != ImportFailure::Kind::no_name; });
  if (flow_ == Flow::running && of_module == trace_.failures.end()) return true;
  if (flow_ == Flow::running && of_module->is_raised_as_other) {
    // Python stops there, and the handler might have caught what follows.
    trace_.failures.erase(of_module + 1, trace_.failures.end());
    return true;
  }
  // A later import of these modules runs them again, and may have nothing to catch the failure.
  for (const ImportedModule& undone : std::span(trace_.certain).subspan(certain)) {
    PythonModule& module = module_named(undone.name);
    module.is_imported = false;
    module.scope.clear();
  }
  trace_.certain.resize(certain);
  trace_.failures.resize(failures);
  trace_.statements.resize(statements);
  flow_ = Flow::running;
  imports_of_absent_.insert(&statement);
  return false;
}

void Tracer::note_statement(const std::string& module, const std::string& name) {
  const std::string& path = setting_.finder.find(top_of(module)).path;
  if (frame().module->is_own_code && is_certain() && is_library_path(path) && name != "*")
    add_once(trace_.statements,
             name.empty() ? "import " + module : text("from {} import {}", module, name));
}

void Tracer::execute_import(const Syntax& statement) {
  const bool is_there = import_module(statement.text);
  note_statement(statement.text, "");
  const bool has_alias = !statement.parts.empty();
  const std::string module = has_alias ? statement.text : top_of(statement.text);
  if (flow_ == Flow::running)
    bind(*frame().scope, has_alias ? statement.parts[0].text : module,
         is_there ? PythonValue{PythonValue::Kind::module, module} : PythonValue());
}

void Tracer::execute_import_from(const Syntax& statement) {
  const std::string origin = frame().module->absolute(statement.text);
  const bool is_there = import_module(origin);
  for (const Syntax& imported : statement.parts) {
    if (flow_ != Flow::running) return;
    if (origin != "__future__") note_statement(origin, imported.text);
    if (imported.text != "*") {
      PythonValue value =
          is_there ? name_from(module_named(origin), imported.text, true) : PythonValue();
      bind(*frame().scope, imported.parts.empty() ? imported.text : imported.parts[0].text,
           std::move(value));
    } else if (is_there && is_certain()) {
      add_once(frame().module->starred, &module_named(origin));
    }
  }
}

void Tracer::run_entry(const PythonEntry& entry) {
  may_have_exited_ = false;
  if (entry.kind == PythonEntry::Kind::imported_module) {
    import_module(entry.what);
    return;
  }
  PythonModule& main = modules_[text("__main__ {}", modules_.size())];
  main.name = "__main__";
  main.found = {FoundModule::Kind::source, entry.what};
  if (entry.kind == PythonEntry::Kind::module) {
    const bool is_package = !setting_.finder.find(entry.what).directories.empty();
    main.import_name = is_package ? entry.what + ".__main__" : entry.what;
    if (contains(main.import_name, ".") && !import_module(parent_of(main.import_name))) return;
    main.found = setting_.finder.find(main.import_name);
    if (main.found.path.empty()) return report_absent(main.import_name);
  }
  if (entry.kind == PythonEntry::Kind::code) {
    main.found = {};
    main.shown_path = "python -c";
    main.is_own_code = true;
    main.outline = outline_of(entry.what, true);
  } else {
    read_source(main);
  }
  run_module(main);
}

void Tracer::note_possible_import(const ImportStatement& statement, const PythonModule& module) {
  if (!module.is_own_code && statement.module.starts_with('.')) return;
  PossibleImport& possible = trace_.possible[top_of(module.absolute(statement.module))];
  // What a library does about a failure does not speak for the job's own import.
  if (module.is_own_code && !std::exchange(possible.is_by_own_code, true)) possible = {true};
  if (possible.is_by_own_code && !module.is_own_code) return;
  if (possible.via.empty()) possible.via = {text("{}:{}", module.shown_path, statement.line)};
  possible.is_guarded = possible.is_guarded && statement.is_guarded;
}

/// Gives the names that the module imports, if it is the job's own code.
Strings Tracer::note_imports_of(const PythonModule& module) {
  Strings imported;
  if (!module.outline) return imported;
  for (const ImportStatement& statement : module.outline->imports) {
    note_possible_import(statement, module);
    if (!module.is_own_code) continue;
    const std::string name = module.absolute(statement.module);
    imported.push_back(name);
    for (const std::string& inner : statement.names) imported.push_back(text("{}.{}", name, inner));
  }
  for (const std::string& name : module.is_own_code ? module.outline->uses : Strings())
    trace_.uses.emplace(name, module.shown_path);
  return imported;
}

/// The job's own code counts as a whole, so this also reads the parts of it that may not run.
void Tracer::note_possible_imports() {
  std::vector<PythonModule*> pending;
  std::set<const PythonModule*> seen;
  for (auto& [name, module] : modules_) {
    if (module.is_imported && seen.insert(&module).second) pending.push_back(&module);
  }
  const auto add_if_own = [&](const std::string& name) {
    for (std::string part = name; !part.empty(); part = parent_of(part)) {
      const std::string& path = setting_.finder.find(part).path;
      if (!path.empty() && !is_library_path(path) && seen.insert(&module_named(part)).second)
        pending.push_back(&module_named(part));
    }
  };
  while (!pending.empty()) {
    const PythonModule& module = *pending.back();
    pending.pop_back();
    for (const std::string& name : note_imports_of(module)) add_if_own(name);
  }
}

ImportTrace Tracer::run(const std::vector<PythonEntry>& entries) {
  for (const PythonEntry& entry : entries) run_entry(entry);
  note_possible_imports();
  for (const ModuleFacts* facts : setting_.facts) {
    for (const auto& [name, file] :
         facts->runs_other_code ? trace_.uses : decltype(trace_.uses)()) {
      if (matches_any(facts->names, name))
        trace_.why_incomplete = text("{} uses {}, which runs other code", file, name);
    }
  }
  outlines_.rest();
  return std::exchange(trace_, {});
}

ImportTracer::ImportTracer(PythonSetting setting)
    : tracer_(std::make_shared<Tracer>(std::move(setting))) {}

ImportTrace ImportTracer::run(const std::vector<PythonEntry>& entries) {
  return tracer_->run(entries);
}

}  // namespace imgcheck
