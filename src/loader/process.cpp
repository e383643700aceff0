#include "loader/process.hpp"

#include "util/path.hpp"

namespace imgcheck {
namespace {

/// No real process comes near; a crafted tree could go on for ever.
constexpr std::size_t kMostObjects = 4096;

std::string substitute(const std::string& text, const std::string& token, std::string_view value) {
  return replace_all(replace_all(text, "${" + token + "}", value), "$" + token, value);
}

/// The glibc-hwcaps subdirectories that any machine with a GPU has the processor for.
std::vector<SearchPlace> tuned_places(std::vector<SearchPlace> places, System& system,
                                      const std::string& name) {
  for (SearchPlace& place : system.system_places(name)) places.push_back(std::move(place));
  std::vector<SearchPlace> tuned;
  for (const SearchPlace& place : places) {
    for (const char* level : {"x86-64-v3", "x86-64-v2"})
      tuned.push_back({place.directory + "/glibc-hwcaps/" + level, place.reason});
  }
  return tuned;
}

}  // namespace

const Dynamic& Process::dynamic_of(std::size_t object) const {
  return system_->file(objects_[object].file).binary->dynamic;
}

Strings Process::expand(std::string_view list, std::string_view separators,
                        const std::string& origin) const {
  const Strings& defaults = system_->default_directories();
  Strings directories;
  for (const std::string_view entry : split(list, separators)) {
    std::string directory(entry);
    if (contains(directory, "$")) {
      if (origin.empty() && contains(directory, "ORIGIN")) continue;
      directory =
          substitute(substitute(directory, "ORIGIN", origin), "PLATFORM", name_of(system_->cpu()));
      directory =
          substitute(directory, "LIB", defaults.empty() ? "lib" : defaults.front().substr(1));
    }
    // The others depend on the working directory, which is not known.
    if (directory.starts_with('/')) add_once(directories, directory);
  }
  return directories;
}

std::vector<SearchPlace> Process::search_path(std::optional<std::size_t> requester) const {
  std::vector<SearchPlace> places;
  const auto add_all = [&](const Strings& directories, Reason reason) {
    for (const std::string& directory : directories) places.push_back({directory, reason});
  };
  const auto add_rpath = [&](std::size_t object) {
    const Dynamic& dynamic = dynamic_of(object);
    if (!dynamic.runpath)
      add_all(expand(dynamic.rpath, ":", objects_[object].origin), Reason::rpath);
  };
  const std::optional<std::string> runpath =
      requester ? dynamic_of(*requester).runpath : std::nullopt;
  if (!runpath) {
    bool did_main = false;
    for (std::optional<std::size_t> object = requester; object; object = objects_[*object].loader) {
      add_rpath(*object);
      did_main = did_main || object == main_;
    }
    if (main_ && !did_main) add_rpath(*main_);
  }
  add_all(expand(system_->environment().get("LD_LIBRARY_PATH"), ":;", origin_of(main_)),
          Reason::library_path);
  if (runpath) add_all(expand(*runpath, ":", origin_of(requester)), Reason::runpath);
  return places;
}

bool Process::try_path(const std::string& path, Reason reason, Link& link) {
  const Candidate candidate = path.empty() ? Candidate() : system_->examine(path);
  if (candidate.status == Candidate::Status::absent) return false;
  link.reason = reason;
  if (candidate.status == Candidate::Status::usable) {
    link.to = candidate.file;
  } else {
    link.obstacle = system_->shown_path(normal_path(path));
    link.obstacle_cause = candidate.cause;
  }
  return true;
}

std::vector<std::pair<std::string, Reason>> Process::system_paths(
    std::optional<std::size_t> requester, const std::string& name) const {
  const Strings& defaults = system_->default_directories();
  const bool use_defaults = !requester || !dynamic_of(*requester).no_default_directories;
  std::vector<std::pair<std::string, Reason>> paths;
  if (const auto cached = system_->look_up(name)) {
    const bool is_default =
        std::any_of(defaults.begin(), defaults.end(),
                    [&](const std::string& one) { return is_within(cached->first, one); });
    if (use_defaults || !is_default) paths.push_back(*cached);
  }
  for (const std::string& directory : use_defaults ? defaults : Strings())
    paths.emplace_back(join_path(directory, name), Reason::system);
  return paths;
}

std::string Process::search(std::optional<std::size_t> requester, Link& link) {
  std::string path;
  const auto attempt = [&](std::string candidate, Reason reason) {
    path = std::move(candidate);
    return try_path(path, reason, link);
  };
  if (contains(link.name, "/")) {
    for (const std::string& expanded : expand(link.name, "\n", origin_of(requester)))
      attempt(expanded, Reason::path);
    return path;
  }
  const auto by_habit = [&](const auto& habit) {
    return habit && attempt(habit(link.name), Reason::framework);
  };
  const auto in_any = [&](const std::vector<SearchPlace>& places) {
    return std::any_of(places.begin(), places.end(), [&](const SearchPlace& place) {
      return attempt(join_path(place.directory, link.name), place.reason);
    });
  };
  if (by_habit(habits_.before)) return path;
  const std::vector<SearchPlace> places = search_path(requester);
  if (in_any(places) || by_habit(habits_.ahead_of_cache)) return path;
  for (const auto& [candidate, reason] : system_paths(requester, link.name)) {
    if (attempt(candidate, reason)) return path;
  }
  // The loader tries these first, if the processor has that level. Which it has is not known.
  if (in_any(tuned_places(places, *system_, link.name)) || by_habit(habits_.after)) return path;
  for (const SearchPlace& place : places) add_once(link.searched, normal_path(place.directory));
  return "";
}

std::optional<std::size_t> Process::loaded_as(const std::string& name) const {
  for (std::size_t index = 0; index < objects_.size(); ++index) {
    if (has(objects_[index].names, name)) return index;
  }
  return std::nullopt;
}

std::optional<std::size_t> Process::object_of(std::size_t file) const {
  for (std::size_t index = 0; index < objects_.size(); ++index) {
    if (objects_[index].file == file) return index;
  }
  return std::nullopt;
}

std::size_t Process::add(std::size_t file, const std::string& path, Reason reason,
                         std::optional<std::size_t> loader) {
  if (const auto same = object_of(file)) return *same;
  // $ORIGIN is the directory of the path that was opened, even when that path is a link.
  const std::string directory(parent_path(path));
  objects_.push_back(
      {file, system_->tree().resolve(directory).value_or(directory), {}, loader, reason});
  if (const std::string& soname = system_->file(file).binary->dynamic.soname; !soname.empty())
    objects_.back().names.push_back(soname);
  return objects_.size() - 1;
}

void Process::add_link(std::size_t requester, const std::string& name, Demand demand) {
  if (habits_.is_supplied(name) || objects_.size() >= kMostObjects) return;
  Link link{name, objects_[requester].file, demand};
  std::optional<std::size_t> target = loaded_as(name);
  if (target) {
    link.to = objects_[*target].file;
    const Reason first = objects_[*target].reason;
    link.reason = first == Reason::path ? Reason::already_loaded : first;
  } else if (const std::string path = search(requester, link); link.to) {
    // What dlopen brings in does not inherit the caller's RPATH.
    const bool inherits = demand == Demand::linked && link.reason != Reason::framework;
    target = add(*link.to, path, link.reason, inherits ? std::optional(requester) : std::nullopt);
    objects_[*target].names.push_back(name);
  }
  objects_[requester].links.push_back(std::move(link));
  objects_[requester].targets.push_back(target);
}

void Process::load_dependencies() {
  for (; next_to_link_ < objects_.size(); ++next_to_link_) {
    for (const std::string& name : dynamic_of(next_to_link_).needed)
      add_link(next_to_link_, name, Demand::linked);
  }
}

void Process::start(const std::string& executable) {
  // The kernel gives the main program its real path.
  const std::string real =
      executable.empty() ? "" : system_->tree().resolve(executable).value_or("");
  if (Link link; try_path(real, Reason::path, link) && link.to)
    main_ = add(*link.to, real, Reason::path, std::nullopt);
  std::string preloads = system_->environment().get("LD_PRELOAD");
  if (!system_->is_alone())
    preloads += " " + system_->tree().read("/etc/ld.so.preload", 1 << 16).value_or("");
  for (const std::string_view name : words(preloads, " :\t\n")) {
    Link link{std::string(name)};
    const std::string path = search(main_, link);
    // One that cannot be loaded is ignored.
    if (!link.to) continue;
    preloaded_.push_back(path);
    objects_[add(*link.to, path, Reason::preload, main_)].names.push_back(link.name);
  }
  load_dependencies();
}

std::optional<std::size_t> Process::open_path(const std::string& path) {
  Link link;
  if (!try_path(path, Reason::path, link) || !link.to) return std::nullopt;
  const std::size_t object = add(*link.to, path, Reason::path, std::nullopt);
  load_dependencies();
  return object;
}

void Process::open_name(std::size_t requester, const std::string& name, Demand demand) {
  const auto& links = objects_[requester].links;
  if (std::any_of(links.begin(), links.end(), [&](const Link& link) { return link.name == name; }))
    return;
  add_link(requester, name, demand);
  load_dependencies();
}

bool Process::can_find(std::size_t requester, const std::string& name) {
  if (loaded_as(name)) return true;
  Link link{name};
  search(requester, link);
  return link.to.has_value();
}

std::vector<std::size_t> Process::closure(std::size_t root) const {
  std::vector<std::size_t> reached = {root};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const auto& target : objects_[reached[next]].targets) {
      if (target) add_once(reached, *target);
    }
  }
  return reached;
}

}  // namespace imgcheck
