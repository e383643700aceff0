// What a name in another module stands for. Large packages import lazily: a name is missing until
// its first use, and the import that it causes is repeated under `if TYPE_CHECKING:` for editors.
#include "python/tracer.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

const std::string& bound_name(const Syntax& imported) {
  return imported.parts.empty() ? imported.text : imported.parts[0].text;
}

/// Visits the statements that run at a module's top level, in any branch.
template <typename Visit>
void for_each_top_statement(const Syntax& node, Visit visit) {
  visit(node);
  if (node.is(Syntax::Kind::function)) return;
  for (const Syntax& part : node.parts) for_each_top_statement(part, visit);
}

const std::set<std::string>& names_bound_in(PythonModule& module) {
  if (module.bound) return *module.bound;
  std::set<std::string>& names = module.bound.emplace();
  if (!module.outline) return names;
  names.insert(module.outline->globals.begin(), module.outline->globals.end());
  for_each_top_statement(module.outline->body, [&](const Syntax& node) {
    if (node.is(Syntax::Kind::import)) names.emplace(split(bound_name(node), ".").front());
    if (!node.is(Syntax::Kind::import_from) && !node.is(Syntax::Kind::assignment)) return;
    for (const Syntax& part : node.parts) {
      if (node.is(Syntax::Kind::import_from)) names.insert(bound_name(part));
      if (node.is(Syntax::Kind::import_from) || &part == &node.parts.back()) continue;
      for_each_top_statement(part, [&](const Syntax& target) { names.insert(target.text); });
    }
  });
  return names;
}

bool is_lazy(PythonModule& module) {
  return module.outline && (module.outline->makes_modules || module.outline->makes_names ||
                            names_bound_in(module).contains("__getattr__"));
}

/// Whether a module's __getattr__ has a branch for that very name, and so need not do what the
/// module declares.
bool spells_out(const PythonValue& getter, const std::string& name) {
  bool has_name = false;
  bool has_statement = false;
  bool computes_import = false;
  if (!getter.is(PythonValue::Kind::function)) return false;
  for_each_top_statement(getter.function->parts[1], [&](const Syntax& node) {
    has_name = has_name || (node.is(Syntax::Kind::string) && node.text == name);
    has_statement =
        has_statement || node.is(Syntax::Kind::import) || node.is(Syntax::Kind::import_from);
    computes_import = computes_import || (node.is(Syntax::Kind::call) &&
                                          matches_any({"*import*", "getattr"}, node.parts[0].text));
  });
  // One that imports only by statements has every name, even if its outline has dropped the string.
  return has_name || (has_statement && !computes_import);
}

/// The modules of its `from ... import` statements that give that name, or that give "*".
Strings origins_of(const PythonModule& module, const Syntax& statements, const std::string& name) {
  Strings origins;
  for_each_top_statement(statements, [&](const Syntax& node) {
    if (node.is(Syntax::Kind::import_from) &&
        std::ranges::any_of(node.parts, [&](const Syntax& part) {
          return part.text == name && bound_name(part) == name;
        }))
      origins.push_back(module.absolute(node.text));
  });
  return origins;
}

/// The same for its statements under `if TYPE_CHECKING:`.
Strings declared_origins_of(const PythonModule& module, const std::string& name) {
  Strings origins;
  if (!module.outline) return origins;
  for (const Syntax& node : module.outline->body.parts) {
    if (!node.is(Syntax::Kind::choice)) continue;
    const Syntax& test =
        node.parts[0].is(Syntax::Kind::either) ? node.parts[0].parts[0] : node.parts[0];
    for (std::string& origin : test.text.ends_with("TYPE_CHECKING")
                                   ? origins_of(module, node.parts[1], name)
                                   : Strings()) {
      if (!contains(origin, "dummy")) origins.push_back(std::move(origin));
    }
  }
  return origins;
}

/// A package that calls setattr on itself may bind a submodule's name to something else.
bool may_shadow_submodules(PythonModule& module) {
  return module.outline && module.outline->makes_names && module.outline->sets_attributes &&
         !module.outline->makes_modules && !names_bound_in(module).contains("__getattr__");
}

/// A function or an unknown value goes by the name that it was taken under.
PythonValue with_label(PythonValue value, const std::string& dotted) {
  if (value.is(PythonValue::Kind::function) ||
      (value.is(PythonValue::Kind::unknown) && !value.text.ends_with(')')))
    value.text = dotted;
  return value;
}

}  // namespace

const PythonValue* Tracer::find_global(PythonModule& module, const std::string& name, int depth) {
  constexpr int kDeepest = 4;
  if (const auto own = module.scope.find(name); own != module.scope.end()) return &own->second;
  if (depth == kDeepest || name.starts_with('_')) return nullptr;
  for (auto other = module.starred.rbegin();
       other != module.starred.rend() && ++steps_ % (1U << 20U) != 0; ++other) {
    if (const PythonValue* value = find_global(**other, name, depth + 1)) return value;
  }
  return nullptr;
}

bool Tracer::may_define(PythonModule& module, const std::string& name,
                        std::set<const PythonModule*>& seen) {
  if (!seen.insert(&module).second) return false;
  if (module.found.kind == FoundModule::Kind::name_space)
    return setting_.finder.has_stub(module.found.directories.front() + "/__init__.py");
  if (setting_.finder.has_stub(module.found.path)) return true;
  if (!module.outline || is_lazy(module) || name.starts_with("__") ||
      names_bound_in(module).contains(name))
    return true;
  return std::ranges::any_of(
      origins_of(module, module.outline->body, "*"), [&](const std::string& origin) {
        return seen.size() > 1000 || may_define(module_named(origin), name, seen);
      });
}

std::string Tracer::home_of_lazy_name(PythonModule& module, const std::string& name, int depth) {
  constexpr int kDeepest = 4;
  if (const Strings origins = declared_origins_of(module, name); !origins.empty())
    return origins.front();
  // The package lazy_loader takes the names from a stub.
  const auto attaches_stub = [](const ImportStatement& one) {
    return one.module.ends_with("lazy_loader");
  };
  if (module.outline && setting_.finder.has_stub(module.found.path) &&
      std::ranges::any_of(module.outline->imports, attaches_stub)) {
    if (!module.stub)
      module.stub = setting_.outline_at(module.found.path + "i").value_or(Outline());
    if (const Strings origins = origins_of(module, module.stub->body, name); !origins.empty())
      return origins.front();
  }
  Strings starred = depth < kDeepest ? declared_origins_of(module, "*") : Strings();
  // Of hundreds of subpackages, those that the name starts with are read: "llama" for
  // LlamaForCausalLM.
  constexpr std::size_t kMostRead = 20;
  if (starred.size() > kMostRead)
    std::erase_if(starred, [folded = fold_name(name)](const std::string& origin) {
      return !folded.starts_with(fold_name(split(origin, ".").back()));
    });
  for (const std::string& origin : starred) {
    if (++steps_ % (1U << 20U) == 0) break;
    PythonModule& other = module_named(origin);
    const auto defines_it = [&](const Syntax& node) {
      return node.is(Syntax::Kind::assignment) && node.parts[0].text == name;
    };
    if (other.outline && std::ranges::any_of(other.outline->body.parts, defines_it)) return origin;
    if (std::string home =
            other.found.directories.empty() ? "" : home_of_lazy_name(other, name, depth + 1);
        !home.empty())
      return home;
  }
  return "";
}

/// A name that a module's __getattr__ would supply.
std::optional<PythonValue> Tracer::lazy_name_from(PythonModule& module, const std::string& name) {
  if (const auto getter = module.scope.find("__getattr__");
      getter != module.scope.end() && spells_out(getter->second, name)) {
    const Syntax call{Syntax::Kind::call, "", {Syntax(), Syntax()}};
    return call_function(PythonValue(getter->second), call, {PythonValue::of(name)});
  }
  const std::string home =
      is_lazy(module) && depth_ < 500 ? home_of_lazy_name(module, name, 0) : "";
  if (!home.empty() && home != module.name) {
    ++depth_;
    PythonValue value =
        import_module(home) ? name_from(module_named(home), name, false) : PythonValue();
    --depth_;
    return value;
  }
  return std::nullopt;
}

PythonValue Tracer::name_from(PythonModule& module, const std::string& name,
                              bool is_imported_from) {
  const std::string dotted = module.name + "." + name;
  if (auto constant = known_constant(dotted)) return std::move(*constant);
  if (is_in_decorator_ && is_certain() && is_of_other_package(module))
    trace_.library_uses.insert(dotted);
  const auto labelled = [&](PythonValue value) { return with_label(std::move(value), dotted); };
  if (module.outline && has(module.outline->globals, name)) return labelled({});
  if (const PythonValue* value = find_global(module, name)) return labelled(*value);
  const bool is_submodule = !module.found.directories.empty() &&
                            setting_.finder.find(dotted).kind != FoundModule::Kind::absent;
  may_raise_ = may_raise_ || !facts_of(module.name).is_standard;
  if (!is_certain() || !module.is_imported)
    return is_submodule ? PythonValue{PythonValue::Kind::module, dotted} : labelled({});

  std::optional<PythonValue> lazy = lazy_name_from(module, name);
  // In this way __getattr__ says that it has no such name. It may still be a submodule's.
  const bool is_refused = flow_ == Flow::raised && exception_ == "AttributeError";
  if (is_refused) flow_ = Flow::running;
  if (lazy && !is_refused) return labelled(std::move(*lazy));
  if (is_submodule && frame().module != &module && may_shadow_submodules(module))
    return labelled({});
  if (is_submodule && (is_imported_from || (is_lazy(module) && !is_refused)) &&
      import_module(dotted))
    return {PythonValue::Kind::module, dotted};
  if (is_imported_from) report_missing_name(module, name, true, is_refused);
  if (!is_imported_from && !is_submodule) report_missing_attribute(module, name, is_refused);
  return labelled({});
}

void Tracer::report_missing_attribute(PythonModule& module, const std::string& name,
                                      bool is_refused) {
  if (must_have_attribute(module)) report_missing_name(module, name, false, is_refused);
  // A package that has lost its __init__.py is imported as a namespace, which has no attributes of
  // its own. Only the installer's record can tell that from a namespace that a hook fills.
  const bool is_of_any_module = name.starts_with("__") && name != "__version__";
  if (module.found.kind != FoundModule::Kind::name_space || is_of_any_module) return;
  trace_.failures.push_back({ImportFailure::Kind::no_name, module.name, "." + name,
                             frame().module->found.path,
                             join_path(module.found.directories.front(), name), true, via()});
}

bool Tracer::is_of_other_package(const PythonModule& module) {
  return split(frame().module->name, ".").front() != split(module.name, ".").front();
}

/// A package sets attributes on its own modules, and on the standard library's, in ways that are
/// not followed.
bool Tracer::must_have_attribute(const PythonModule& module) {
  return is_of_other_package(module) && !frame().module->is_own_code &&
         !facts_of(std::string(split(module.name, ".").front())).is_standard;
}

void Tracer::report_missing_name(PythonModule& module, const std::string& name,
                                 bool is_imported_from, bool is_refused) {
  // In a package the name may also be that of a module, which an import hook supplies or which is
  // gone.
  const bool is_package = !module.found.directories.empty();
  std::set<const PythonModule*> seen;
  const bool is_never_written = module.outline && !names_bound_in(module).contains(name) &&
                                (is_refused || !names_bound_in(module).contains("__getattr__")) &&
                                !module.outline->makes_modules &&
                                origins_of(module, module.outline->body, "*").empty();
  const bool is_removed = is_never_written && has(facts_of(module.name).removed_names, name);
  const bool may_be_supplied =
      !is_removed &&
      (may_define(module, name, seen) || (is_package && supplying_packages_.contains(module.name)));
  if (may_be_supplied && (!is_imported_from || (!is_package && !is_never_written))) return;
  trace_.failures.push_back({ImportFailure::Kind::no_name, module.name,
                             is_imported_from ? name : "." + name, frame().module->found.path,
                             is_package ? module.found.directories.front() + "/" + name : "",
                             may_be_supplied, via(), is_never_written});
}

}  // namespace imgcheck
