#include <algorithm>
#include <functional>
#include <set>

#include "analysis/severity_limits.hpp"

namespace imgcheck {
namespace {

std::map<std::size_t, Demand> loads_of(const Program& program) {
  std::map<std::size_t, Demand> loads = {{program.entry, Demand::linked}};
  for (bool changed = true; changed;) {
    changed = false;
    for (const Link& link : program.links) {
      const auto from = loads.find(link.from);
      if (!link.to || from == loads.end()) continue;
      const Demand demand = std::max(link.demand, from->second);
      const auto [place, is_new] = loads.try_emplace(*link.to, demand);
      changed = changed || is_new || demand < place->second;
      place->second = std::min(place->second, demand);
    }
  }
  return loads;
}

/// A file with no kernels is often a plug-in, one of several, for hardware that may not be there.
void weigh_callers(Context& context) {
  const bool has_own_code =
      std::any_of(context.catalog.components.begin(), context.catalog.components.end(),
                  std::mem_fn(&Component::has_loadable_kernels));
  std::set<const Component*> working;
  for (const Running& running : context.running) {
    if (!is_broken(*running.program)) working.insert(running.subject->component);
  }
  for (Subject& caller : context.callers) {
    if (caller.file->named) continue;
    if (working.contains(caller.component)) {
      caller.weight = Severity::note;
      caller.excuse = "it has no kernels, and other parts of its package do load";
    } else if (has_own_code && caller.component->framework == nullptr) {
      caller.weight = Severity::warning;
      caller.excuse = "it has no kernels of its own";
    }
  }
}

}  // namespace

bool is_broken(const Program& program) {
  return std::any_of(program.links.begin(), program.links.end(),
                     [](const Link& link) { return link.demand == Demand::linked && !link.to; });
}

void weigh_programs(Context& context) {
  std::map<const File*, const Subject*> subjects;
  for (const Subject& subject : context.subjects) {
    if (subject.vendor == nullptr) subjects.emplace(subject.file, &subject);
    for (const File* file :
         subject.vendor != nullptr ? subject.vendor->files : std::vector<const File*>())
      subjects.emplace(file, &subject);
  }
  for (const Program& program : context.linkage.programs) {
    const File* entry = &context.file(program.entry);
    const Subject*& subject = subjects[entry];
    if (const auto owner = context.catalog.component_by_file.find(entry);
        subject == nullptr && owner != context.catalog.component_by_file.end()) {
      subject =
          &context.callers.emplace_back(Subject{entry, &context.catalog.components[owner->second]});
    }
    if (subject != nullptr && subject->in_use && entry->binary->cpu == context.cpu)
      context.running.push_back({&program, subject, loads_of(program)});
  }
  weigh_callers(context);
}

}  // namespace imgcheck
