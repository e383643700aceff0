// Each finding says what would mend it. Some of those remedies are plain commands, which only have
// to be merged. The others ask for "code for this GPU" or "a newer driver", and take a search:
//
//   1. Code that has no official builds can only be kept, so it decides first which drivers move.
//   2. Each Python environment gets the stack that serves the targets, with more moves if need be.
//   3. What is still without code for its GPU has to be rebuilt.
//   4. What the new builds do not bring is repaired.
#include "plan/planner.hpp"

#include "plan/commands.hpp"
#include "plan/confirmation.hpp"
#include "plan/held_pins.hpp"
#include "plan/installed_projects.hpp"
#include "plan/rebuilding.hpp"
#include "plan/stack_steps.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

namespace {

Targets targets_in(const std::vector<TargetResult*>& results) {
  Targets targets;
  for (const TargetResult* result : results)
    targets.push_back(result->target.value_or(Target{.id = "host", .name = "this host"}));
  return targets;
}

bool is_open(const Finding& finding) { return finding.is_problem() && !finding.is_planned; }

bool calls_for_search(const Finding& finding) {
  return needs_search(finding) && grade_of(finding) > Grade::runs;
}

std::string title_for(const Remedy& remedy) {
  using Kind = Remedy::Kind;
  if (remedy.kind <= Kind::reinstall_with_conda) return "fix the packages";
  return remedy.kind <= Kind::run ? "fix the system" : "fix the environment variables";
}

class Planner {
 public:
  Planner(const Judge& judge, const std::vector<TargetResult*>& results, BuildTrials& trials,
          const Resolver& resolver)
      : judge_(judge),
        resolver_(resolver),
        inventory_(judge.source().inventory),
        results_(results),
        trials_(trials),
        targets_(targets_in(results)),
        names_(targets_) {}

  Plan run() {
    const auto has_work = [](const TargetResult* result) {
      return result->target && std::ranges::any_of(result->findings, calls_for_search);
    };
    std::size_t ordered_steps = 0;
    if (std::ranges::any_of(results_, has_work)) {
      InstalledProjects installed(judge_, results_, trials_);
      replace_cpu_builds_of_conda();
      move_drivers_for_the_rest(installed);
      for (const std::string& site : installed.sites()) serve_site(site, installed);
      ordered_steps = plan_.size();
      rebuild_the_rest(installed);
    }
    repair();
    if (plan_.empty()) return {};
    // Rebuilds and repairs can be done in any order, so what stops the job comes first.
    std::ranges::stable_sort(std::span(plan_).subspan(ordered_steps), std::greater(),
                             worst_cleared_by);
    for_each_open(all_positions(targets_), [&](const Finding& finding, std::size_t position) {
      if (is_sure_to_remain(finding))
        add_to_summaries(finding, names_.at(position), plan_.back().remaining);
    });
    return std::move(plan_);
  }

 private:
  void for_each_open(const Positions& positions,
                     const std::function<void(Finding&, std::size_t)>& visit) {
    for (const std::size_t position : positions) {
      for (Finding& finding : results_[position]->findings) {
        if (is_open(finding)) visit(finding, position);
      }
    }
  }

  /// Installing a package may cure more than it is meant for: anything about that package, and any
  /// library or symbol that is missing.
  bool is_sure_to_remain(const Finding& finding) const {
    return changed_.empty() || (!changed_.contains(normal_package_name(finding.package)) &&
                                !finding.is(kMissingLibrary) && !finding.is(kMissingSymbol));
  }

  void clear(Finding& finding, std::size_t position, PlanStep& step) const {
    finding.is_planned = true;
    add_to_summaries(finding, names_.at(position), step.clears);
    add_once(step.targets, names_.at(position));
  }

  void move_drivers(const StackGroup& group, const StackSteps& steps,
                    InstalledProjects& installed) {
    const DriverMoves moves = steps.moves_for(group);
    if (moves.empty()) return;
    PlanStep step{{steps.describe(moves)}};
    if (auto compat = steps.compat_driver(group.stack, moves))
      step.alternatives.push_back(std::move(*compat));
    for (const auto& [position, driver] : moves) {
      step.targets.push_back(names_.at(position));
      targets_[position] = with_driver(targets_[position], driver, trials_.matrix());
      const Findings& after = installed.problems_on(targets_[position]);
      for_each_open({position}, [&](Finding& finding, std::size_t at) {
        const auto is_same = [&](const Finding& one) {
          return one.rule == finding.rule && one.package == finding.package &&
                 one.path == finding.path;
        };
        if (finding.blame == Blame::image && !finding.remedies.empty() &&
            std::ranges::none_of(after, is_same))
          clear(finding, at, step);
      });
    }
    plan_.push_back(std::move(step));
  }

  void move_drivers_for_the_rest(InstalledProjects& installed) {
    const StackSearch search({installed.all_the_rest()}, {}, trials_);
    const StackSteps steps(search, inventory_, "", targets_, names_);
    StackGroup group{search.installed(), all_positions(targets_)};
    // The packages of a site may need a still newer driver, and one move is better than two.
    if (steps.moves_for(group).empty()) return;
    Project everything = installed.all_the_rest();
    everything.installed_problems = [&](const Target& target) {
      Findings problems = installed.problems_on(target);
      std::erase_if(problems, [](const Finding& one) {
        return one.remedy_of_kind(Remedy::Kind::newer_driver) == nullptr;
      });
      return problems;
    };
    const Pick whole{&everything, &*everything.installed};
    const auto can_move = [&](const auto& move) {
      return driver_needed({whole}, targets_[move.first], trials_).has_value();
    };
    if (const DriverMoves moves = steps.moves_for(group); std::ranges::all_of(moves, can_move)) {
      group = {{whole}, {}};
      for (const auto& [position, driver] : moves) group.positions.push_back(position);
    }
    move_drivers(group, steps, installed);
  }

  /// Names the extensions that were compiled against a framework which is replaced.
  void caution_about_extensions(const Stack& stack, const std::string& site,
                                InstalledProjects& installed, PlanStep& step) const {
    for (const Pick& pick : stack) {
      const Profile* profile =
          pick.is_kept() ? nullptr : trials_.matrix().profile_of(pick.build->packages.front());
      if (profile == nullptr || profile->linked_by.empty()) continue;
      const auto links_it = [&](const File* file) {
        return std::ranges::find_first_of(file->binary->dynamic.needed, profile->linked_by) !=
               file->binary->dynamic.needed.end();
      };
      Strings names;
      for (const Component& component : judge_.source().catalog.components) {
        const bool is_in_site = component.package != nullptr && component.package->home == site;
        if (is_in_site &&
            installed.owner_of({.package = component.name, .version = component.version})
                .second.empty() &&
            std::ranges::any_of(component.all_files, links_it))
          names.push_back(component.name);
      }
      if (!names.empty())
        step.cautions.push_back(text("also replace the packages compiled against the old {}: {}",
                                     profile->title, listed(names)));
    }
  }

  void add_alternatives(const StackGroup& group, const FleetCover& cover, const StackSteps& steps,
                        const StackSearch& search, PlanStep& step) {
    if (const auto other = cover.other_choice(group.positions); other && changes_a_build(*other)) {
      Action action = steps.install(*other);
      if (action.commands != steps.install(group.stack).commands)
        step.alternatives.push_back(
            {action.title + ", from the project's own package index", action.commands});
    }
    const StackGroup kept{search.installed(), group.positions};
    const DriverMoves moves = steps.moves_for(kept);
    const auto is_served = [&](std::size_t position) {
      return moves.contains(position) ||
             grade_of(problems_of(kept.stack, targets_[position], trials_)) == Grade::runs;
    };
    if (moves.empty() || !std::ranges::all_of(group.positions, is_served)) return;
    step.alternatives.push_back({"keep the packages, and " + steps.describe(moves)});
    if (const auto compat = steps.compat_driver(kept.stack, moves))
      step.alternatives.push_back({"keep the packages, and " + compat->title, compat->commands});
  }

  /// Whether installing the stack replaces the package that a finding is about, and brings the
  /// libraries that the finding's own fix would install.
  bool is_replaced(const Finding& finding, const Stack& stack, const std::string& site,
                   InstalledProjects& installed) const {
    const auto [home, project] = installed.owner_of(finding);
    const auto pick =
        std::ranges::find(stack, project, [](const Pick& one) { return one.project->name; });
    if (home != site || (pick != stack.end() && pick->is_kept())) return false;
    const auto comes_with_build = [&](const Remedy& remedy) {
      if (remedy.kind == Remedy::Kind::add_to_path) return is_within(remedy.what, site);
      const std::string name = name_of_requirement(remedy.what);
      return remedy.kind <= Remedy::Kind::reinstall &&
             (trials_.matrix().is_vendor_wheel(name) ||
              name == normal_package_name(finding.package) ||
              (pick != stack.end() && pick->project->installed &&
               has(pick->project->installed->packages, name)));
    };
    if (!finding.remedies.empty() && std::ranges::all_of(finding.remedies, comes_with_build))
      return true;
    return needs_search(finding);
  }

  /// Searches again without each build that the resolver refuses, and in the end with none but
  /// the installed ones.
  void serve_site(const std::string& site, InstalledProjects& installed) {
    constexpr int kMostTries = 4;
    bool is_troubled = false;
    for_each_open(all_positions(targets_), [&](const Finding& finding, std::size_t) {
      is_troubled =
          is_troubled || (calls_for_search(finding) && installed.owner_of(finding).first == site);
    });
    if (!is_troubled) return;
    std::vector<Project> projects = installed.projects_in(site);
    std::string conflict;
    for (int tries = 1; !serve_with(projects, site, installed, conflict); ++tries) {
      if (tries < kMostTries) continue;
      for (Project& project : projects) project.refused = trials_.builds();
      if (tries > kMostTries) return;
    }
  }

  /// Gives false, and adds no step, if the resolver refuses a build. That build is then marked in
  /// `projects`, and `conflict` has the first such refusal.
  bool serve_with(std::vector<Project>& projects, const std::string& site,
                  InstalledProjects& installed, std::string& conflict) {
    const StackSearch search(projects, installed.platform_of(site, results_.front()->cpu), trials_);
    const StackSteps steps(search, inventory_, site, targets_, names_);
    FleetCover cover(search, targets_, Preference::pypi);
    const std::vector<StackGroup> groups = cover.groups(true);
    std::vector<Resolution> resolutions;
    for (const StackGroup& group : groups) {
      resolutions.push_back(resolve(steps.remedies_for(group.stack), site, inventory_, resolver_));
      if (resolutions.back().answer != Resolution::Answer::conflicts) continue;
      if (conflict.empty()) conflict = resolutions.back().reason;
      const Pick& first = *std::ranges::find_if_not(group.stack, &Pick::is_kept);
      for (Project& project : projects) {
        if (project.name == first.project->name) project.refused.push_back(first.build);
      }
      return false;
    }

    Positions unserved = all_positions(targets_);
    bool installs = false;
    for (std::size_t index = 0; index < groups.size(); ++index) {
      const StackGroup& group = groups[index];
      std::erase_if(unserved, [&](std::size_t position) { return has(group.positions, position); });
      if (changes_a_build(group.stack)) {
        installs = true;
        PlanStep step = steps.install_step(group);
        if (groups.size() > 1)
          step.title = text("no single build runs on the whole fleet, so in an image for {}, {}",
                            names_.list(group.positions), step.title);
        note_resolution(resolutions[index], step);
        caution_about_extensions(group.stack, site, installed, step);
        add_alternatives(group, cover, steps, search, step);
        for_each_open(group.positions, [&](Finding& finding, std::size_t position) {
          if (!is_replaced(finding, group.stack, site, installed)) return;
          clear(finding, position, step);
          changed_.insert(normal_package_name(finding.package));
        });
        plan_.push_back(std::move(step));
      }
      move_drivers(group, steps, installed);
    }
    if (conflict.empty()) give_up_on(unserved, search, site);
    if (!conflict.empty() && (!installs || !unserved.empty()))
      plan_.push_back(
          {{"the builds that would run conflict with the project's other requirements: " +
            conflict}});
    return true;
  }

  /// conda has CUDA builds of its own, to take the place of its builds for the CPU.
  void replace_cpu_builds_of_conda() {
    for (const Component& component : judge_.source().catalog.components) {
      const auto is_its = [&](const Finding& finding) {
        return finding.package == component.name && finding.is(kNoGpuCode) && needs_search(finding);
      };
      if (!is_from_conda(component) || component.profile == nullptr ||
          component.profile->conda_build.empty())
        continue;
      PlanStep step{rebuild(component, targets_, names_, inventory_, trials_.matrix())};
      for_each_open(all_positions(targets_), [&](Finding& finding, std::size_t position) {
        if (is_its(finding)) clear(finding, position, step);
      });
      if (!step.clears.empty()) plan_.push_back(std::move(step));
    }
  }

  /// Gives the package that has no official build for the targets, even with all others out of the
  /// way.
  const Component* without_a_build(const Targets& targets, const StackSearch& search,
                                   const std::string& site) {
    for (const Pick& pick : search.installed()) {
      const StackSearch alone({*pick.project}, search.platform(), trials_);
      const auto is_served = [&](const Target& target) {
        const Target newest =
            with_driver(target, newest_driver_for(target.sm, trials_.matrix()), trials_.matrix());
        return alone.find({newest}, {true, Grade::runs_poorly, Concession::python}).has_value();
      };
      if (pick.project->is_implied || std::ranges::all_of(targets, is_served)) continue;
      for (const Component& component : judge_.source().catalog.components) {
        if (!component.gpu_files.empty() && component.package != nullptr &&
            component.package->home == site &&
            has(pick.build->packages, normal_package_name(component.name)))
          return &component;
      }
    }
    return nullptr;
  }

  /// One step stands for all that is wrong where no official build runs.
  void give_up_on(const Positions& positions, const StackSearch& search, const std::string& site) {
    Targets targets;
    for (const std::size_t position : positions) targets.push_back(targets_[position]);
    const Component* component = targets.empty() ? nullptr : without_a_build(targets, search, site);
    if (component == nullptr) return;
    const Action own_build =
        rebuild(*component, targets, TargetNames(targets), inventory_, trials_.matrix());
    PlanStep step{
        {text("no build of {} in the matrix runs on {}", component->name, names_.list(positions))}};
    if (positions.size() < targets_.size()) {
      step.title += "; do not schedule the job there";
      step.alternatives.push_back(own_build);
    } else {
      step.title += "; " + own_build.title;
    }
    for_each_open(positions, [&](Finding& finding, std::size_t position) {
      if (needs_search(finding) || positions.size() < targets_.size())
        clear(finding, position, step);
    });
    plan_.push_back(std::move(step));
  }

  void rebuild_the_rest(InstalledProjects& installed) {
    for (const Component& component : judge_.source().catalog.components) {
      if (component.gpu_files.empty()) continue;
      const auto is_its = [&](const Finding& finding) {
        const auto is_its_file = [&](const OwnFile& own) {
          return own.file->display_path == finding.path;
        };
        return needs_search(finding) &&
               finding.remedy_of_kind(Remedy::Kind::matching_builds) == nullptr &&
               !finding.is(kGpuUnsupportedByLibrary) &&
               std::ranges::any_of(component.gpu_files, is_its_file);
      };
      // An official build that runs after JIT is not worth compiling.
      const auto calls_for_it = [&](const Finding& finding) {
        const Grade least =
            installed.owner_of(finding).second.empty() ? Grade::runs_poorly : Grade::fails;
        return is_open(finding) && is_its(finding) && grade_of(finding) >= least &&
               finding.remedy_of_kind(Remedy::Kind::code_for_gpu) != nullptr;
      };
      if (std::ranges::none_of(results_, [&](const TargetResult* result) {
            return std::ranges::any_of(result->findings, calls_for_it);
          }))
        continue;
      PlanStep step{rebuild(component, targets_, names_, inventory_, trials_.matrix())};
      for_each_open(all_positions(targets_), [&](Finding& finding, std::size_t position) {
        if (is_its(finding)) clear(finding, position, step);
      });
      plan_.push_back(std::move(step));
    }
  }

  /// Repairs come last, so that nothing is installed for a build that is replaced.
  void repair() {
    std::map<std::string, std::pair<std::vector<std::pair<Finding*, std::size_t>>, Remedies>>
        by_title;
    for_each_open(all_positions(targets_), [&](Finding& finding, std::size_t position) {
      if (finding.remedies.empty() || !std::ranges::all_of(finding.remedies, has_command)) return;
      auto& [findings, remedies] = by_title[title_for(finding.remedies.front())];
      for (const Remedy& remedy : finding.remedies) add_once(remedies, remedy);
      findings.emplace_back(&finding, position);
    });
    Plan repairs;
    for (const auto& [title, entry] : by_title) {
      const auto& [findings, remedies] = entry;
      PlanStep step{{title, commands_for(remedies, inventory_, trials_.matrix())}};
      const std::string& site = remedies.front().where;
      const Resolution resolution = resolve(remedies, site, inventory_, resolver_);
      if (step.commands.empty() || resolution.answer == Resolution::Answer::conflicts) continue;
      note_resolution(resolution, step);
      std::ranges::move(pins_to_hold(remedies, site, inventory_, trials_.matrix()).broken,
                        std::back_inserter(step.cautions));
      for (const Remedy& remedy : remedies) {
        if (remedy.kind <= Remedy::Kind::reinstall_with_conda)
          changed_.insert(name_of_requirement(remedy.what));
      }
      for (const auto& [finding, position] : findings) clear(*finding, position, step);
      repairs.insert(repairs.begin(), std::move(step));
    }
    std::ranges::move(repairs, std::back_inserter(plan_));
  }

  const Judge& judge_;
  const Resolver& resolver_;
  const Inventory& inventory_;
  const std::vector<TargetResult*>& results_;
  BuildTrials& trials_;
  /// The drivers are those that the steps so far have moved to.
  Targets targets_;
  TargetNames names_;
  /// The normalised names of the packages that a step installs or removes.
  std::set<std::string> changed_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Judge& judge, const std::vector<TargetResult*>& results, BuildTrials& trials,
               const Resolver& resolver) {
  const auto& cpu = judge.source().inventory.cpu;
  std::vector<TargetResult*> fitting;
  std::vector<TargetResult*> others;
  for (TargetResult* result : results)
    (!cpu || result->cpu == cpu ? fitting : others).push_back(result);
  if (fitting.empty()) return {};
  Plan plan = Planner(judge, fitting, trials, resolver).run();
  if (!others.empty()) {
    const Targets targets = targets_in(others);
    plan.push_back({{"no single build runs on both CPU architectures; publish one for linux/amd64 "
                     "and one for linux/arm64 under the same tag"},
                    TargetNames(targets).at(all_positions(targets))});
  }
  return plan;
}

}  // namespace imgcheck
