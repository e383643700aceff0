#include "rules/support/advice.hpp"

#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// The framework that the file is a part of, or is an extension of.
const Profile* framework_for_rebuild(const Component* component, const File& file,
                                     const Matrix& matrix) {
  if (component != nullptr && component->profile != nullptr && !component->profile->rebuild.empty())
    return component->profile;
  for (const Profile& profile : matrix.profiles) {
    for (const std::string& name : file.binary->dynamic.needed) {
      if (has(profile.linked_by, name)) return &profile;
    }
  }
  return nullptr;
}

}  // namespace

std::string describe_code(const std::vector<const FatbinGroup*>& groups) {
  std::map<fatbin::Arch, std::string> cubins;
  std::map<fatbin::Arch, std::string> ptx;
  Strings parts;
  for (const FatbinGroup* group : groups) {
    for (const fatbin::CodeTarget& code : group->codes) {
      if (code.understood() && code.kind != fatbin::Kind::lto) {
        (code.kind == fatbin::Kind::cubin ? cubins : ptx).emplace(code.arch, code.name());
      } else {
        add_once(parts, code.name());
      }
    }
  }
  const auto names = [](const std::map<fatbin::Arch, std::string>& codes) {
    std::string result;
    for (const auto& [arch, name] : codes) result += " " + name;
    return result;
  };
  parts.insert(parts.begin(), cubins.empty() ? "no SASS" : names(cubins).substr(1));
  parts.push_back(ptx.empty() ? "no PTX" : "PTX" + names(ptx));
  return join(parts, ", ");
}

std::string describe_code(const GroupFits& fits) {
  std::vector<const FatbinGroup*> groups;
  groups.reserve(fits.size());
  for (const GroupFit& fit : fits) groups.push_back(fit.group);
  return describe_code(groups);
}

void set_code_values(const Unit& unit, const Context& context, Finding& finding) {
  finding.required = {per_target("code", text("sm_{}", context.target.sm))};
  finding.found = {{"code", describe_code(unit.fit.general)}};
}

Strings describe_kernels(const GroupFits& fits) {
  constexpr std::size_t kMost = 3;
  Strings names;
  // The first name of every group comes before the second name of any.
  for (std::size_t rank = 0; rank < kMost; ++rank) {
    for (const GroupFit& fit : fits) {
      if (rank < fit.group->kernel_names.size() && names.size() < kMost)
        add_once(names, fit.group->kernel_names[rank]);
    }
  }
  if (names.empty()) return {};
  return {"kernels affected include " + listed(names)};
}

std::string rebuild_setting(const Component* component, const File& file,
                            const std::set<int>& capabilities, const Matrix& matrix) {
  const Profile* profile = framework_for_rebuild(component, file, matrix);
  const bool is_known = profile != nullptr && !profile->rebuild.empty();
  const std::string pattern = is_known ? profile->rebuild : "CMAKE_CUDA_ARCHITECTURES={sm}";
  const std::size_t equals = pattern.find('=') + 1;
  Strings values;
  for (const int sm : capabilities)
    values.push_back(
        replace_all(replace_all(trim(pattern.substr(equals), "\""), "{sm}", std::to_string(sm)),
                    "{capability}", capability_name(sm)));
  const std::string value = join(
      values, is_known && !profile->rebuild_separator.empty() ? profile->rebuild_separator : ";");
  return text("{0}{1}{2}{1}{3}", pattern.substr(0, equals),
              pattern.ends_with('"') || contains(value, ";") ? "\"" : "", value,
              is_known || values.size() > 1 ? "" : text(" (nvcc -arch=sm_{})", value));
}

std::string rebuild_setting(const Unit& unit, const Context& context) {
  return rebuild_setting(unit.component, *unit.file, {context.target.sm}, context.matrix);
}

std::string help_for_missing_code(const Unit& unit, const Context& context) {
  const Architecture* architecture = context.matrix.architecture(context.target.sm);
  const std::string rebuild = "with " + rebuild_setting(unit, context);

  if (!unit.is_main) return "nothing, unless you use that part; if you do, rebuild " + rebuild;
  if (!unit.fit.native.empty() && unit.fit.coverage != Coverage::none &&
      (architecture == nullptr || !unit.cuda || unit.cuda->version >= architecture->first_cuda))
    return text("install a build in which all kernels have sm_{}, or rebuild {}", context.target.sm,
                rebuild);

  if (architecture != nullptr && architecture->last_cuda &&
      (!unit.cuda || unit.cuda->version.major() > architecture->last_cuda->major())) {
    return text("install an older build, for CUDA {} or earlier, or rebuild on that CUDA {}",
                architecture->last_cuda->str(), rebuild);
  }
  if (architecture != nullptr && architecture->first_cuda &&
      (!unit.cuda || unit.cuda->version < *architecture->first_cuda)) {
    return text("install a build for CUDA {} or later, or rebuild on that CUDA {}",
                architecture->first_cuda->str(), rebuild);
  }
  const auto& general = unit.fit.general;
  const bool all_newer = std::all_of(general.begin(), general.end(), [&](const FatbinGroup* group) {
    return std::all_of(group->codes.begin(), group->codes.end(),
                       [&](const auto& code) { return code.arch.sm > context.target.sm; });
  });
  const std::string since = architecture != nullptr && architecture->first_cuda && !all_newer
                                ? text(" (CUDA {} or later)", architecture->first_cuda->str())
                                : "";
  return text("install {} build that has sm_{}{}, or rebuild {}",
              all_newer ? "an older or wider" : "a", context.target.sm, since, rebuild);
}

}  // namespace imgcheck
