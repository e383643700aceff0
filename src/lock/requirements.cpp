#include "lock/requirements.hpp"

#include <algorithm>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

std::string_view without_comment(std::string_view line) {
  if (trim(line).starts_with('#')) return "";
  return trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

std::optional<Version> python_in_header(std::string_view line) {
  for (const std::string_view lead : {"with Python ", "--python-version ", "--python-version="}) {
    const std::size_t at = line.starts_with('#') ? line.find(lead) : std::string_view::npos;
    const auto version = at != std::string_view::npos
                             ? Version::parse_prefix(line.substr(at + lead.size()))
                             : std::nullopt;
    if (version && version->size() > 1) return version->first(2);
  }
  return std::nullopt;
}

/// The last part of an address says enough, and the rest may hold a password.
UncheckedFile unbuilt_project(std::string_view location) {
  const std::string_view path = trim(location.substr(0, location.find_first_of("?#;")));
  return {std::string(contains(path, "://") ? base_name(path) : path), UncheckedFile::kPackage,
          "it would be built from source"};
}

}  // namespace

RequirementsFile RequirementsFile::read(const std::string& path) {
  RequirementsFile requirements;
  requirements.add_file(path, 0);
  return requirements;
}

void RequirementsFile::add_file(const std::string& path, int depth) {
  constexpr int kDeepestInclude = 8;
  if (depth > kDeepestInclude) throw Error("its -r lines include each other without end");
  const std::string document = read_text_file(path);
  const std::string directory = contains(path, "/") ? std::string(parent_path(path)) : ".";
  std::string logical;
  std::size_t number = 0;
  for (const std::string_view line : lines_in(document)) {
    ++number;
    if (!python) python = python_in_header(line);
    logical += without_comment(line);
    if (logical.ends_with('\\')) {
      logical.pop_back();
      logical += ' ';
      continue;
    }
    try {
      add_line(logical, directory, depth);
    } catch (const Error& error) {
      throw Error(text("{}line {}: {}", depth > 0 ? path + ": " : "", number, error.what()));
    }
    logical.clear();
  }
  add_line(logical, directory, depth);
}

void RequirementsFile::add_line(std::string_view line, const std::string& directory, int depth) {
  constexpr std::size_t kMostLines = 100'000;
  line = trim(line);
  if (lines.size() + unbuilt.size() > kMostLines)
    throw Error("it has more than 100,000 requirements");
  if (line.starts_with('-')) {
    add_option(line, directory, depth);
  } else if (!line.empty()) {
    add_requirement(line);
  }
}

void RequirementsFile::add_option(std::string_view line, const std::string& directory, int depth) {
  const std::size_t end =
      std::min(line.starts_with("--") ? line.find_first_of(" \t=") : 2, line.size());
  const std::string option(line.substr(0, end));
  const std::string value(trim(line.substr(end), " \t=\"'"));
  const std::string file = value.starts_with('/') ? value : join_path(directory, value);
  if (option == "-r" || option == "--requirement") {
    add_file(file, depth + 1);
  } else if (option == "-e" || option == "--editable") {
    unbuilt.push_back(unbuilt_project(value));
  } else if (option == "-c" || option == "--constraint") {
    lines.push_back("-c " + (contains(value, "://") ? value : file));
    is_pinned = false;
  } else if (option != "--no-binary" && option != "--only-binary") {
    lines.emplace_back(line);
    is_pinned = is_pinned && option != "-f" && option != "--find-links";
  }
}

void RequirementsFile::add_requirement(std::string_view line) {
  const std::string_view bare = trim(line.substr(0, line.find(" --")));
  const std::string_view wanted = trim(bare.substr(0, bare.find(';')));
  const bool is_located = wanted.starts_with('.') ||
                          wanted.find_first_of("/@") != std::string_view::npos ||
                          matches_any({"*.whl", "*.tar.gz", "*.zip"}, std::string(wanted));
  if (is_located && !matches_any({"*.whl", "*.whl[#?[]*"}, std::string(wanted))) {
    unbuilt.push_back(unbuilt_project(wanted));
    return;
  }
  const auto requirement = is_located ? std::nullopt : PackageRequirement::parse(bare);
  if (!is_located && !requirement) throw Error("this is no requirement, such as torch==2.8.0");
  lines.emplace_back(bare);
  is_pinned = is_pinned && requirement && requirement->exact_version();
  for (const std::string_view word : words(line.substr(bare.size()), " \t=")) {
    if (requirement && word.starts_with("sha256:"))
      digests[requirement->name].push_back(lower(word));
  }
}

}  // namespace imgcheck
