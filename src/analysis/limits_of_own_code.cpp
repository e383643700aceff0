#include <numeric>

#include "analysis/severity_limits.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

using Subjects = std::vector<Subject*>;

void lower_weight(Subject& subject, Severity weight, std::string excuse) {
  if (weight >= subject.weight) return;
  subject.weight = weight;
  subject.excuse = std::move(excuse);
}

std::uint64_t code_size(const Binary& binary) {
  std::uint64_t size = 0;
  for (const Shape& shape : binary.shapes)
    size = std::accumulate(shape.bytes.begin(), shape.bytes.end(), size);
  return size;
}

bool driver_is_too_old(const Subject& subject, const Context& context) {
  const auto floor =
      subject.cuda ? driver_floor(subject.cuda->version, context.matrix) : std::nullopt;
  return floor && context.target.effective_driver() < *floor;
}

bool lacks_libraries(const Subject& subject, const Context& context) {
  const auto& programs = context.linkage.programs;
  return context.inventory.setting != Setting::alone &&
         std::any_of(programs.begin(), programs.end(), [&](const Program& program) {
           return &context.file(program.entry) == subject.file && is_broken(program);
         });
}

/// Leaves one of each set of variants in use: that for its framework's CUDA, else the best. Of
/// equals, that is the one for the newest CUDA.
void pick_variants(const Subjects& subjects, const Component& component, const Context& context) {
  const Component* leader =
      component.framework != nullptr
          ? context.catalog.framework_beside(component, component.framework->same_cuda_as)
          : nullptr;
  const auto differs = [&](const Subject& s, std::size_t fields) {
    return leader != nullptr && leader->cuda && s.cuda &&
           s.cuda->version.first(fields) != leader->cuda->version.first(fields);
  };
  const auto is_better = [&](const Subject& a, const Subject& b) {
    const auto rank = [&](const Subject& s) {
      return std::tuple(s.wrong_cpu, differs(s, 1), differs(s, 2), lacks_libraries(s, context),
                        driver_is_too_old(s, context), s.fit.coverage);
    };
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    return a.cuda && b.cuda && a.cuda->version > b.cuda->version;
  };
  std::map<std::string_view, Subject*> best;
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    Subject*& holder = best[component.gpu_files[index].variant];
    Subject* loser = subjects[index];
    if (holder == nullptr || is_better(*loser, *holder)) std::swap(holder, loser);
    if (loser != nullptr && !loser->file->named) loser->in_use = false;
  }
}

/// Wheels often ship their build's test and benchmark programs, which cannot even start.
bool is_stray_program(const Subject& subject, const Subject& main) {
  const Package* package = subject.component->package;
  return subject.file->binary->kind == FileKind::executable &&
         main.file->binary->kind == FileKind::shared_library && package != nullptr &&
         package->kind == PackageKind::python && is_within(subject.file->location, package->home);
}

void pick_main(const Subjects& subjects, const Component& component, const Context& context) {
  // A small helper may be built for more GPUs than the framework that ships it.
  constexpr std::uint64_t kLargeCode = 64 << 20;
  std::uint64_t most = 0;
  for (const Subject* subject : subjects) most = std::max(most, code_size(*subject->file->binary));
  const std::uint64_t least = most > kLargeCode ? most / 50 : 0;
  const auto rank = [&](const Subject* subject) {
    const Binary& binary = *subject->file->binary;
    const bool listed =
        component.framework != nullptr &&
        matches_any(component.framework->main, std::string(base_name(subject->file->location)));
    return std::tuple(subject->in_use, binary.loadable(), listed, code_size(binary) >= least,
                      span_of(binary, context.device), code_size(binary));
  };
  Subject* main =
      *std::max_element(subjects.begin(), subjects.end(),
                        [&](const Subject* a, const Subject* b) { return rank(a) < rank(b); });
  main->is_main = true;
  for (Subject* subject : subjects) {
    if (subject->file->named) continue;
    if (subject != main) lower_weight(*subject, Severity::warning, "a side library");
    if (is_stray_program(*subject, *main))
      lower_weight(*subject, Severity::note, "importing the package does not run this program");
    if (component.damaged)
      lower_weight(*subject, Severity::warning, "other files of the package could not be read");
  }
}

bool runs(const Subject& subject) {
  return subject.is_main && !subject.wrong_cpu && subject.fit.coverage <= Coverage::partial;
}

/// What is at stake depends on what else the source holds.
void weigh_against_the_rest(Subject& subject, const Context& context, bool has_programs,
                            bool framework_runs) {
  if (subject.file->named) return;
  if (!subject.file->binary->loadable() && has_programs) {
    lower_weight(subject, Severity::note, "nothing is known to load this file");
  }
  const Framework* framework = subject.component->framework;
  if (framework != nullptr && framework_runs && framework->optional_below > context.target.sm) {
    lower_weight(subject, Severity::warning,
                 text("frameworks do without {} on this GPU", framework->title));
  }
}

}  // namespace

void weigh_own_code(Context& context) {
  Subjects all;
  for (Subject& subject : context.subjects) {
    if (subject.component != nullptr) all.push_back(&subject);
  }
  // The subjects of a component follow each other, in the order of its files.
  for (auto first = all.begin(); first != all.end();) {
    const Component& component = *(*first)->component;
    const Subjects subjects(first, first + static_cast<std::ptrdiff_t>(component.gpu_files.size()));
    pick_variants(subjects, component, context);
    pick_main(subjects, component, context);
    first += static_cast<std::ptrdiff_t>(subjects.size());
  }
  const auto& components = context.catalog.components;
  const bool has_programs =
      std::any_of(context.subjects.begin(), context.subjects.end(),
                  [](const Subject& s) { return s.file->binary->loadable(); }) ||
      std::any_of(components.begin(), components.end(),
                  [](const Component& c) { return c.framework != nullptr; });
  const bool framework_runs = std::any_of(all.begin(), all.end(), [](const Subject* subject) {
    const Framework* framework = subject->component->framework;
    return framework != nullptr && !framework->optional_below && runs(*subject);
  });
  for (Subject* subject : all)
    weigh_against_the_rest(*subject, context, has_programs, framework_runs);
}

}  // namespace imgcheck
