#include "plan/suggestion.hpp"

#include "plan/stack_steps.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {

namespace {

/// People name a framework by its project, by one of its wheels, or as its makers do: "pytorch".
std::string project_named(PackageRequirement& asked, BuildTrials& trials) {
  const Profile* profile = trials.matrix().profile_of(asked.name);
  Strings known;
  for (const Build* build : trials.builds()) {
    if (build->project == asked.name || has(build->packages, asked.name)) return build->project;
    add_once(known, build->project);
  }
  for (const Build* build : trials.builds()) {
    if (profile != nullptr && profile->key == build->framework) return asked.name = build->project;
  }
  std::ranges::sort(known);
  throw UsageError(text(
      "the matrix has no builds of '{0}'{1}; it has {2}. For any other package, check pypi:{0}",
      asked.name, did_you_mean(asked.name, known), join(known, ", ")));
}

std::vector<Project> projects_named(const Strings& packages, BuildTrials& trials) {
  std::vector<Project> projects;
  for (const std::string& written : packages) {
    auto asked = PackageRequirement::parse(written);
    if (!asked)
      throw UsageError(text("'{}' is not a package's name, with or without a version", written));
    const std::string name = project_named(*asked, trials);
    auto project = std::ranges::find(projects, name, &Project::name);
    if (project == projects.end()) project = projects.insert(project, {name});
    project->asked.push_back(*asked);
  }
  return projects;
}

/// Adds the stacks for targets that have one processor.
void add_stacks(const StackSearch& search, const Targets& targets, const std::string& remark,
                Suggestion& suggestion) {
  const Inventory nothing;
  const TargetNames names(targets);
  const StackSteps steps(search, nothing, "", targets, names);
  FleetCover cover(search, targets, Preference::newest);
  const std::vector<StackGroup> groups = cover.groups(false);
  Positions unserved = all_positions(targets);
  for (const StackGroup& group : groups) {
    PlanStep step = steps.install_step(group);
    step.title = text("for {}{}, {}", names.list(group.positions), remark, step.title);
    const DriverMoves moves = steps.moves_for(group);
    if (!moves.empty()) step.title += ", and " + steps.describe(moves);
    if (const auto other = cover.other_choice(group.positions);
        other && steps.install(*other).commands != step.commands)
      step.alternatives.push_back(
          {"from PyPI alone, " + steps.install(*other).title, steps.install(*other).commands});
    std::erase_if(unserved, [&](std::size_t position) { return has(group.positions, position); });
    suggestion.is_one_fit = suggestion.is_one_fit && moves.empty();
    suggestion.stacks.push_back(std::move(step));
  }
  if (const auto single =
          groups.size() > 1 ? cover.with_newer_drivers(all_positions(targets)) : std::nullopt) {
    const Action install = steps.install(*single);
    suggestion.stacks.back().alternatives.push_back(
        {text("instead of all these, {}, and {}",
              steps.describe(steps.moves_for({*single, all_positions(targets)})), install.title),
         install.commands});
  }
  std::ranges::move(names.at(unserved), std::back_inserter(suggestion.unserved));
  suggestion.is_one_fit = suggestion.is_one_fit && groups.size() == 1 && unserved.empty();
}

}  // namespace

Suggestion suggest(const Strings& packages, const Targets& targets, const WheelChoice& wheels,
                   const Strings& uses, const Matrix& matrix) {
  BuildTrials trials(matrix, uses);
  const std::vector<Project> projects = projects_named(packages, trials);
  std::map<Cpu, Targets> by_cpu;
  for (const Target& target : targets) by_cpu[target.cpu.value_or(Cpu::x86_64)].push_back(target);
  Suggestion suggestion{.wheels = wheels, .is_one_fit = true};
  for (const Project& project : projects) {
    KnownReleases& known = suggestion.known.emplace_back(KnownReleases{project.name});
    for (const Build* build : trials.builds()) {
      if (build->project == project.name) add_once(known.releases, build->release);
    }
  }
  for (const auto& [cpu, own] : by_cpu) {
    const StackSearch search(projects, {cpu, wheels.python, wheels.glibc}, trials);
    add_stacks(search, own, cpu == Cpu::x86_64 ? "" : text(" ({})", name_of(cpu)), suggestion);
  }
  return suggestion;
}

}  // namespace imgcheck
