#include "plan/stack_steps.hpp"

#include "plan/commands.hpp"
#include "plan/held_pins.hpp"
#include "rules/support/package_remedies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

namespace {

/// pip arrives at a build by itself where another pins it, unless that takes the maker's index.
bool has_to_be_named(const Pick& pick, const Stack& stack) {
  const auto pins_it = [&](const Pick& user) {
    return !user.is_kept() &&
           std::ranges::any_of(user.build->requirements, [&](const PackageRequirement& one) {
             return has(pick.build->packages, one.name) && one.exact_version();
           });
  };
  const bool is_wanted = !pick.project->is_implied && pick.project->name != kCudnnProject;
  return !pick.is_kept() &&
         (is_wanted || !pick.build->index.empty() || std::ranges::none_of(stack, pins_it));
}

/// pip leaves the packages of another name, and takes 2.11.0+cu126 for the 2.11.0 that is asked
/// for.
Strings packages_in_the_way(const Pick& pick) {
  const std::optional<Build>& installed = pick.project->installed;
  if (!installed || pick.is_kept()) return {};
  Strings names;
  for (const std::string& name : installed->packages) {
    const bool passes_for_it = pick.build->index.empty() &&
                               split(installed->release, "+").front() == pick.build->release &&
                               installed->cuda != pick.build->cuda;
    if (!has(pick.build->packages, name) || passes_for_it) names.push_back(name);
  }
  return names;
}

bool moves_to_another_cuda(const Pick& pick) {
  return !pick.project->installed ||
         pick.project->installed->cuda.major() != pick.build->cuda.major();
}

/// The library of which `name` is NVIDIA's wheel for another CUDA major, or null.
const Library* library_for_another_cuda(const std::string& name, int cuda_major,
                                        const Matrix& matrix) {
  static const Library unlisted{.wheel = "*", .wheel_keeps_suffix = true};
  const auto is_its_wheel = [&](const Library& library) {
    const auto is_for = [&](int major) {
      return matches(matrix.wheel_of(library, major).value_or(VendorWheel()).name, name);
    };
    return !is_for(cuda_major) &&
           std::ranges::any_of(matrix.cuda_releases, [&](const CudaRelease& other) {
             return is_for(other.version.major());
           });
  };
  const auto listed = std::ranges::find_if(matrix.libraries, is_its_wheel);
  if (listed != matrix.libraries.end()) return &*listed;
  return is_its_wheel(unlisted) ? &unlisted : nullptr;
}

/// pip leaves NVIDIA's wheels for the old CUDA behind. Some share their files with the new ones,
/// and have to go. The others go unless a package that stays requires them.
Strings wheels_left_behind(int cuda_major, const Stack& stack, const std::string& home,
                           const Inventory& inventory, const Matrix& matrix) {
  const auto goes = [&](const std::string& user) {
    return matrix.is_vendor_wheel(user) || std::ranges::any_of(stack, [&](const Pick& pick) {
             return !pick.is_kept() && pick.project->installed &&
                    has(pick.project->installed->packages, user);
           });
  };
  Strings names;
  for (const Package& package : inventory.packages) {
    const std::string name = normal_package_name(package.name);
    const Library* library = library_for_another_cuda(name, cuda_major, matrix);
    if (package.home == home && library != nullptr &&
        ((library->wheel_keeps_suffix && !library->key.empty()) ||
         std::ranges::all_of(package.required_by, goes))) {
      add_once(names, name);
      // A tool of NVIDIA's that requires it, such as nvcc, would be left broken.
      for (const std::string& user : package.required_by) {
        if (matrix.is_vendor_wheel(user)) add_once(names, user);
      }
    }
  }
  return names;
}

/// A frozen list of requirements also pins what the old build pinned, such as Triton.
Strings pinned_by_old_build(const Pick& pick, const Stack& stack) {
  Strings names;
  if (!pick.project->installed) return names;
  for (const PackageRequirement& requirement : pick.project->installed->requirements) {
    const auto is_it = [&](const Pick& other) {
      return other.project->name != kCudnnProject && has(other.build->packages, requirement.name);
    };
    if (requirement.exact_version() && std::ranges::none_of(stack, is_it))
      names.push_back(requirement.name);
  }
  return names;
}

/// "layer 3 (RUN pip install)", for the layer that has a package's files.
std::string step_that_installed(const Strings& packages, const std::string& home,
                                const Inventory& inventory) {
  for (const File& file : inventory.files) {
    const Package* package = inventory.package_of(file);
    const auto layer = inventory.layer_by_path.find(file.display_path);
    if (package == nullptr || package->home != home || layer == inventory.layer_by_path.end() ||
        !has(packages, normal_package_name(package->name)))
      continue;
    const std::string& step = inventory.layers.at(layer->second).step;
    return text("layer {}{}", layer->second + 1, step.empty() ? "" : " (" + step + ")");
  }
  return "";
}

bool brings_libraries(const Build& build) {
  return build.project == kCudnnProject || !build.requirements.empty();
}

}  // namespace

bool changes_a_build(const Stack& stack) { return !std::ranges::all_of(stack, &Pick::is_kept); }

/// Some frameworks do not look for NVIDIA's wheels, or do not even require them.
void StackSteps::add_libraries(const Pick& pick, Remedies& remedies) const {
  const Profile* profile = matrix_.profile_of(pick.build->packages.front());
  if (profile == nullptr || (profile->preload_call.empty() && brings_libraries(*pick.build)))
    return;
  const std::string path = inventory_.environment.get("LD_LIBRARY_PATH");
  const auto directories = words(path, ":");
  for (const BuildFile& file : pick.build->files) {
    for (const std::string& soname : file.binary->dynamic.needed) {
      const auto is_the_systems = [&](const File& one) {
        return one.binary->dynamic.soname == soname && !is_within(one.path, home_);
      };
      if (std::ranges::any_of(inventory_.files, is_the_systems)) continue;
      for (Remedy& remedy : install_wheel_with(
               soname, pick.build->cuda.major(), home_, {directories.begin(), directories.end()},
               std::ranges::min(targets_, {}, &Target::sm).sm, matrix_)) {
        const bool is_needed = remedy.kind == Remedy::Kind::install
                                   ? !brings_libraries(*pick.build)
                                   : !prefix_of_site(home_).empty();
        if (is_needed) add_once(remedies, std::move(remedy));
      }
    }
  }
}

Remedies StackSteps::remedies_for(const Stack& stack) const {
  Remedies remedies;
  for (const Pick& pick : stack) {
    if (pick.is_kept()) continue;
    const int cuda_major = pick.build->cuda.major();
    Strings unwanted = packages_in_the_way(pick);
    const auto keeps_another_cuda = [&](const Pick& other) {
      return other.build->cuda.major() != cuda_major && other.build->cuda.major() != 0;
    };
    if (moves_to_another_cuda(pick) && std::ranges::none_of(stack, keeps_another_cuda)) {
      std::ranges::move(wheels_left_behind(cuda_major, stack, home_, inventory_, matrix_),
                        std::back_inserter(unwanted));
      std::ranges::copy_if(inventory_.wheels ? inventory_.wheels->project.named : Strings(),
                           std::back_inserter(unwanted),
                           [&](const std::string& name) { return matrix_.is_vendor_wheel(name); });
    }
    if (inventory_.wheels)
      std::ranges::move(pinned_by_old_build(pick, stack), std::back_inserter(unwanted));
    for (std::string& name : unwanted)
      add_once(remedies, {Remedy::Kind::uninstall, std::move(name), home_});
    if (has_to_be_named(pick, stack))
      remedies.push_back(
          {Remedy::Kind::install, pick.build->install + "==" + pick.build->exact_version(), home_});
    add_libraries(pick, remedies);
  }
  return remedies;
}

Action StackSteps::install(const Stack& stack) const {
  Strings titles;
  Version cuda;
  for (const Pick& pick : stack) {
    if (!has_to_be_named(pick, stack)) continue;
    const bool is_cudnn = pick.project->name == kCudnnProject;
    titles.push_back(is_cudnn ? "cuDNN " + pick.build->version.first(2).str()
                              : package_title(pick.project->name, pick.build->release));
    cuda = std::max(cuda, pick.build->cuda);
  }
  return {text("install {} for CUDA {}", listed(titles, titles.size()), cuda.str()),
          commands_for(remedies_for(stack), inventory_, matrix_)};
}

Strings StackSteps::cautions_for(const Stack& stack) const {
  Strings cautions;
  const auto& python = search_.platform().python;
  for (const Pick& pick : stack) {
    if (pick.is_kept()) continue;
    const std::string title = package_title(pick.project->name, pick.build->release);
    for (const auto& [user, pin] : pick.project->pins) {
      if (!pin.allows(pick.build->exact_version()))
        cautions.push_back(text("{} requires {}, so its version must change too", user, pin.text));
    }
    if (python && !allows(pick.build->python, python->str())) {
      Strings conditions;
      for (const VersionSpecifier& one : pick.build->python)
        conditions.push_back(one.relation + one.version);
      cautions.push_back(text("{} needs Python {} in place of {}, so make a new environment first",
                              title, join(conditions, ","), python->str()));
    }
    if (pick.build->is_from_build_scripts)
      cautions.push_back(text("the GPU list of {}=={} is from its build scripts, not its wheels",
                              pick.project->name, pick.build->exact_version()));
    const Profile* profile = matrix_.profile_of(pick.build->packages.front());
    if (inventory_.wheels && profile != nullptr && !profile->preload_call.empty())
      cautions.push_back(
          text("the job must call {} first, to load NVIDIA's wheels", profile->preload_call));
    if (!brings_libraries(*pick.build) && moves_to_another_cuda(pick))
      cautions.push_back(
          text("{} does not depend on NVIDIA's wheels, and loads any CUDA {} library that they "
               "lack from the system",
               title, pick.build->cuda.major()));
  }
  return cautions;
}

/// A layer on top would leave the old build's gigabytes in the image, so its own step has to
/// change.
void StackSteps::point_at_build_step(const Stack& stack, PlanStep& step) const {
  Strings replaced;
  Strings renamed;
  for (const Pick& pick : stack) {
    if (pick.is_kept() || !pick.project->installed || pick.project->is_implied) continue;
    for (const std::string& name : pick.project->installed->packages) {
      replaced.push_back(name);
      if (!has(pick.build->packages, name)) renamed.push_back(name);
    }
  }
  const std::string place = step_that_installed(replaced, home_, inventory_);
  if (place.empty()) return;
  Remedies remedies = remedies_for(stack);
  const Strings pins = arguments_of(remedies, Remedy::Kind::install, home_);
  const auto from_index = std::ranges::find_if(
      stack, [](const Pick& pick) { return !pick.is_kept() && !pick.build->index.empty(); });
  step.title +=
      text(": change the step that made {} to install {}{}{}", place, join(pins, " "),
           from_index == stack.end() ? "" : " with --extra-index-url " + from_index->build->index,
           renamed.empty() ? "" : ", instead of " + listed(renamed));
  step.alternatives.push_back(
      {"if that step is in a base image, add these lines (the old files stay in their layer)",
       step.commands});
  std::erase_if(remedies, [&](const Remedy& one) { return one.where == home_; });
  step.commands = commands_for(remedies, inventory_, matrix_);
}

PlanStep StackSteps::install_step(const StackGroup& group) const {
  PlanStep step{install(group.stack), names_.at(group.positions)};
  step.cautions = cautions_for(group.stack);
  point_at_build_step(group.stack, step);
  const DriverMoves moves = moves_for(group);
  for (const std::size_t position : group.positions) {
    const Target target = moves.contains(position)
                              ? with_driver(targets_[position], moves.at(position), matrix_)
                              : targets_[position];
    for (const Pick& pick : group.stack) {
      for (const Finding& finding :
           pick.is_kept() ? Findings() : problems_of(pick, target, search_.trials()))
        add_to_summaries(finding, names_.at(position), step.remaining);
    }
  }
  return step;
}

DriverMoves StackSteps::moves_for(const StackGroup& group) const {
  DriverMoves moves;
  for (const std::size_t position : group.positions) {
    if (const auto driver = driver_needed(group.stack, targets_[position], search_.trials()))
      moves[position] = *driver;
  }
  return moves;
}

std::string StackSteps::describe(const DriverMoves& moves) const {
  std::map<Version, Positions> by_driver;
  for (const auto& [position, driver] : moves) by_driver[driver].push_back(position);
  Strings parts;
  for (const auto& [driver, positions] : by_driver)
    parts.push_back(text("{} to driver {} or later", names_.list(positions), driver.str()));
  Strings settings;
  for (const auto& [position, driver] : moves) {
    if (!targets_[position].driver_setting.empty())
      add_once(settings, "; " + targets_[position].driver_setting);
  }
  return "move " + join(parts, ", and ") + join(settings, "");
}

std::optional<Action> StackSteps::compat_driver(const Stack& stack,
                                                const DriverMoves& moves) const {
  for (const DriverBranch& branch : matrix_.drivers) {
    const auto works_on = [&](const Target& target) {
      return kind_of(target, matrix_).compat == GpuKind::Compat::yes &&
             has(branch.compat_works_on, std::to_string(target.driver.major()));
    };
    const auto is_served = [&](const auto& move) {
      Target target = targets_[move.first];
      target.is_this_host = false;
      target.observed.clear();
      target.libcuda = branch.latest;
      return move.second <= branch.latest && works_on(target) &&
             grade_of(problems_of(stack, target, search_.trials())) < Grade::fails;
    };
    if (!std::ranges::all_of(moves, is_served)) continue;
    const std::string package = "cuda-compat-" + replace_all(branch.cuda.str(), ".", "-");
    const Remedies remedies = {
        {Remedy::Kind::apt_install, package},
        Remedy::search_in(text("/usr/local/cuda-{}/compat", branch.cuda.str()))};
    return Action{
        text(
            "use the compat driver from NVIDIA's apt repository{}",
            std::ranges::all_of(targets_, works_on) ? "" : ", in an image for those targets alone"),
        commands_for(remedies, inventory_, matrix_)};
  }
  return std::nullopt;
}

}  // namespace imgcheck
