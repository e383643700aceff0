#include "python/tracer.hpp"

#include <utility>

namespace imgcheck {
namespace {

bool catches(const Syntax& handler, const std::string& exception) {
  const auto names = words(handler.text);
  const std::string_view own = split(exception, ".").back();
  const bool is_import_error = own == "ModuleNotFoundError" || own == "PackageNotFoundError";
  return names.empty() || has(names, own) || has(names, "Exception") ||
         has(names, "BaseException") || (is_import_error && has(names, "ImportError"));
}

/// Such a handler lets every other fault of an installed module through.
bool catches_only_absence(const Syntax& handler) {
  return trim(handler.text) == "ModuleNotFoundError";
}

/// Whether handlers that all give up answer an absent module with an error of another type.
bool raises_other_for_absence(std::span<const Syntax> handlers) {
  const auto handler = std::ranges::find_if(
      handlers, [](const Syntax& one) { return catches(one, "ModuleNotFoundError"); });
  return handler != handlers.end() &&
         has(Strings{"ImportError", "RuntimeError"}, handler->parts[0].parts.back().text);
}

}  // namespace

bool Tracer::is_certain() const {
  return open_tests_ == 0 && !may_have_exited_ &&
         (frames_.empty() || !frames_.back().may_have_left);
}

void Tracer::raise(const std::string& exception) {
  flow_ = Flow::raised;
  exception_ = exception;
}

void Tracer::bind(PythonScope& scope, const std::string& name, PythonValue value) {
  const auto [place, is_new] = scope.try_emplace(name);
  if (open_tests_ > 0)
    journal_.push_back({&scope, name, is_new ? std::nullopt : std::optional(place->second)});
  place->second = std::move(value);
}

void Tracer::assign(const Syntax& target, const PythonValue& value) {
  if (target.is(Syntax::Kind::name)) return bind(*frame().scope, target.text, value);
  if (target.is(Syntax::Kind::attribute) || target.is(Syntax::Kind::subscript)) {
    const PythonValue whole = execute(target.parts[0]);
    if (target.is(Syntax::Kind::subscript)) execute(target.parts[1]);
    if (whole.text == "os.environ") changed_variables_.insert(target.parts.back().text);
    if (whole.is(PythonValue::Kind::module)) bind(module_named(whole.text).scope, target.text, {});
    if (whole.is(PythonValue::Kind::tuple)) assign(target.parts[0], {});
    return;
  }
  for (std::size_t index = 0; index < target.parts.size(); ++index)
    assign(target.parts[index],
           target.is(Syntax::Kind::tuple) && value.items.size() == target.parts.size()
               ? value.items[index]
               : PythonValue());
}

std::vector<Tracer::Binding> Tracer::undo_from(std::size_t position) {
  std::vector<Binding> made;
  for (const Binding& one : std::span(journal_).subspan(position))
    made.push_back({one.scope, one.name, (*one.scope)[one.name]});
  for (; journal_.size() > position; journal_.pop_back()) {
    Binding& before = journal_.back();
    if (before.value) (*before.scope)[before.name] = std::move(*before.value);
    if (!before.value) before.scope->erase(before.name);
  }
  return made;
}

void Tracer::forget_from(std::size_t position) {
  for (const Binding& one : undo_from(position)) bind(*one.scope, one.name, {});
}

PythonValue Tracer::execute_either(const Syntax& first, const Syntax& second) {
  const std::size_t start = journal_.size();
  ++open_tests_;
  const PythonValue first_value = execute(first);
  const Flow first_flow = std::exchange(flow_, Flow::running);
  const std::vector<Binding> first_made = undo_from(start);
  const PythonValue second_value = execute(second);
  const Flow second_flow = flow_;
  const std::vector<Binding> second_made = undo_from(start);
  --open_tests_;

  const bool both_go_on = first_flow == Flow::running && second_flow == Flow::running;
  for (const auto& [made, flow] :
       {std::pair(&first_made, first_flow), {&second_made, second_flow}}) {
    for (const Binding& one : *made) {
      if (flow == Flow::running)
        bind(*one.scope, one.name, both_go_on ? PythonValue() : one.value.value_or(PythonValue()));
    }
  }
  // A program that raises fails anyway, so what follows stays certain. That is not so after a
  // return.
  may_raise_ = may_raise_ || first_flow == Flow::raised || second_flow == Flow::raised;
  frame().may_have_left =
      frame().may_have_left || first_flow == Flow::returned || second_flow == Flow::returned;
  flow_ = std::min(first_flow, second_flow);
  return first_value == second_value ? first_value : PythonValue();
}

void Tracer::execute_uncertain(const Syntax& node) {
  static const Syntax nothing{Syntax::Kind::block};
  const std::size_t start = journal_.size();
  ++open_tests_;
  execute_either(node, nothing);
  std::vector<Binding> made = undo_from(start);
  --open_tests_;
  for (const Binding& one : made) bind(*one.scope, one.name, {});
}

void Tracer::execute_attempt(const Syntax& attempt) {
  const auto handlers = std::span(attempt.parts).subspan(3);
  if (std::ranges::all_of(handlers, gives_up)) {
    const std::size_t failures = trace_.failures.size();
    execute(attempt.parts[0]);
    for (ImportFailure& failure : std::span(trace_.failures).subspan(failures))
      failure.is_raised_as_other |= raises_other_for_absence(handlers);
    execute(attempt.parts[1]);
    execute(attempt.parts[2]);
    return;
  }
  if (std::ranges::all_of(handlers, catches_only_absence)) {
    for (const Syntax& statement : attempt.parts[0].parts) {
      if (!import_unless_absent(statement)) break;
    }
  }
  const std::size_t start = journal_.size();
  const bool outer_may_raise = std::exchange(may_raise_, false);
  ++open_tests_;
  execute(attempt.parts[0]);
  --open_tests_;
  const bool is_settled = !std::exchange(may_raise_, outer_may_raise);
  if (!is_settled) forget_from(start);
  if (open_tests_ == 0) journal_.clear();

  const bool has_raised = flow_ == Flow::raised;
  if (is_settled && !has_raised) {
    execute(attempt.parts[1]);
  } else if (has_raised && (is_settled || handlers.size() == 1) &&
             catches(handlers.front(), exception_)) {
    flow_ = Flow::running;
    execute(handlers.front().parts[0]);
  } else {
    if (std::exchange(flow_, Flow::running) == Flow::returned) frame().may_have_left = true;
    may_raise_ = true;
    execute_uncertain(attempt.parts[1]);
    for (const Syntax& handler : handlers) execute_uncertain(handler.parts[0]);
  }
  execute(attempt.parts[2]);
}

void Tracer::execute_return(const Syntax& statement) {
  const PythonValue result = execute(statement.parts[0]);
  if (flow_ != Flow::running) return;
  frame().result = frame().result.value_or(result) == result ? result : PythonValue();
  flow_ = Flow::returned;
}

PythonValue Tracer::execute(const Syntax& node) {
  using Kind = Syntax::Kind;
  constexpr std::size_t kMostSteps = 20'000'000;
  constexpr int kDeepest = 1000;
  if (flow_ != Flow::running) return {};
  if (++steps_ > kMostSteps || depth_ > kDeepest) {
    trace_.why_incomplete = "its Python code is too long or too deep to follow";
    may_have_exited_ = true;
    return {};
  }
  if (node.line != 0) frame().line = node.line;
  ++depth_;
  PythonValue value;
  if (node.is(Kind::block)) {
    for (const Syntax& part : node.parts) {
      execute(part);
      // A name that stands alone is there to raise NameError.
      may_raise_ = may_raise_ || (part.is(Kind::name) && flow_ == Flow::running);
    }
  } else if (node.is(Kind::loop)) {
    for (const Syntax& part : node.parts) execute_uncertain(part);
  } else if (node.is(Kind::attempt)) {
    execute_attempt(node);
  } else if (node.is(Kind::import)) {
    execute_import(node);
  } else if (node.is(Kind::import_from)) {
    execute_import_from(node);
  } else if (node.is(Kind::raising)) {
    raise(node.text);
  } else if (node.is(Kind::returning)) {
    execute_return(node);
  } else if (node.is(Kind::assignment)) {
    value = execute(node.parts.back());
    for (const Syntax& target :
         std::span(node.parts).first(flow_ == Flow::running ? node.parts.size() - 1 : 0))
      assign(target, value);
  } else {
    value = evaluate(node);
  }
  --depth_;
  return value;
}

}  // namespace imgcheck
