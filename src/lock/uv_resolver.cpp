#include <unistd.h>

#include <algorithm>

#include "lock/requirements.hpp"
#include "stream/program_stream.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

/// uv knows only some levels of manylinux, so this is the highest one that the glibc runs.
std::string uv_platform(const WheelPlatform& platform) {
  const int minor = std::min(platform.glibc.minor(), 40);
  int level = minor >= 28 ? 28 : 17;
  if (minor >= 31) level = minor;
  return text("{}-manylinux_2_{}", name_of(platform.cpu), level);
}

/// uv does not read pip's variables, so they become options where the user has set none of uv's.
Strings index_options_of_pip(const RequirementsFile& requirements, const Environment& environment) {
  Strings options;
  const bool has_own_index = !environment.get("UV_INDEX_URL").empty() ||
                             !environment.get("UV_DEFAULT_INDEX").empty() ||
                             std::ranges::any_of(requirements.lines, [](const std::string& line) {
                               return line.starts_with("-i") || line.starts_with("--index-url");
                             });
  if (const std::string index = environment.get("PIP_INDEX_URL"); !index.empty() && !has_own_index)
    options.push_back("--index-url " + index);
  const std::string extra_indexes = environment.get("PIP_EXTRA_INDEX_URL");
  for (const std::string_view index : words(extra_indexes))
    options.push_back(text("--extra-index-url {}", index));
  return options;
}

/// The package that uv's refusal is about, if all that it lacks is a wheel.
std::string package_without_wheel(std::string_view refusal) {
  constexpr std::string_view kLead = "Wheels are required for `";
  const std::size_t at = refusal.find(kLead);
  if (at == std::string_view::npos) return "";
  return normal_package_name(split(refusal.substr(at + kLead.size()), "`").front());
}

std::string run_uv(const Strings& lines, const Strings& left_out, const WheelPlatform& platform) {
  // An override with a marker that never holds takes a package out of the resolution.
  const Descriptor overrides = memory_file();
  for (const std::string& name : left_out)
    write_all(overrides.get(), name + " ; sys_platform == 'none'\n");
  Strings command = {"uv",
                     "pip",
                     "compile",
                     "-",
                     "--format",
                     "pylock.toml",
                     "--only-binary",
                     ":all:",
                     "--no-python-downloads",
                     "--system",
                     "--no-progress",
                     "--color",
                     "never",
                     "--no-header",
                     "--python-version",
                     platform.python.str(),
                     "--python-platform",
                     uv_platform(platform)};
  if (!left_out.empty())
    command.push_back(text("--overrides=/proc/{}/fd/{}", getpid(), overrides.get()));
  ReadLimits limits;
  return ProgramStream(command, join(lines, "\n") + "\n", limits).read_all(64);
}

}  // namespace

std::string resolve_with_uv(const RequirementsFile& requirements, const WheelPlatform& platform,
                            const Environment& environment) {
  Strings lines = index_options_of_pip(requirements, environment);
  lines.insert(lines.end(), requirements.lines.begin(), requirements.lines.end());
  for (Strings left_out;;) {
    try {
      std::string lock = run_uv(lines, left_out, platform);
      if (!left_out.empty()) lock = replace_all(lock, "\npackages = []", "");
      for (const std::string& name : left_out)
        lock += text("\n[[packages]]\nname = {}\n", dump(name));
      return lock;
    } catch (const ProgramMissing& missing) {
      throw Error(
          text("imgcheck needs uv to resolve requirements, and {}. Install it (pip install uv), or "
               "give a pylock.toml or uv.lock",
               missing.what()));
    } catch (const ProgramFailure& error) {
      const std::string name = package_without_wheel(error.what());
      if (name.empty() || has(left_out, name)) throw;
      left_out.push_back(name);
    }
  }
}

}  // namespace imgcheck
