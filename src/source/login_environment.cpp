#include "source/login_environment.hpp"

#include <algorithm>
#include <set>

#include "source/assignments.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

constexpr std::size_t kLongestProfile = 1 << 20;

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  });
}

/// Splits at any of `separators` that is not in quotes, and ends at a comment.
std::vector<std::string_view> split_unquoted(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  std::size_t at = 0;
  for (char quote = 0; at < line.size(); ++at) {
    if (quote == 0 && line[at] == '#' && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t'))
      break;
    if (quote == 0 && (line[at] == '"' || line[at] == '\'')) {
      quote = line[at];
    } else if (line[at] == quote) {
      quote = 0;
    } else if (quote == 0 && separators.find(line[at]) != std::string_view::npos) {
      parts.push_back(line.substr(start, at - start));
      start = at + 1;
    }
  }
  parts.push_back(line.substr(start, at - start));
  std::erase(parts, "");
  return parts;
}

class LoginShell {
 public:
  LoginShell() {
    export_value("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  }

  /// PAM reads this file, and expands nothing.
  void read_pam_file(std::string_view contents) {
    for (std::string_view line : lines_in(contents)) {
      line = trim(line.substr(0, line.find('#')));
      if (line.starts_with("export ")) line.remove_prefix(7);
      const std::string_view name = line.substr(0, line.find('='));
      if (name.size() < line.size() && is_variable_name(name))
        export_value(name, trim(line.substr(name.size() + 1), "\"'"));
    }
  }

  void read_script(const std::string& path, std::string_view contents) {
    const std::string joined = replace_all(contents, "\\\n", "");
    int depth = 0;
    for (const std::string_view line : lines_in(joined)) {
      for (const std::string_view command : split_unquoted(line, ";")) {
        const auto parts = split_unquoted(command, " \t\r");
        if (parts.empty()) continue;
        const std::string first(parts.front());
        if (has(Strings{"if", "case", "for", "while", "until"}, first) || has(parts, "{") ||
            parts.back().ends_with("(){"))
          ++depth;
        const bool runs_something = command.find_first_of("`|&(") != std::string_view::npos;
        if (depth > 0 || runs_something || !assign(parts)) note_what_is_missed(path, parts);
        if (has(Strings{"fi", "esac", "done", "}"}, first)) depth = std::max(depth - 1, 0);
      }
    }
  }

  Environment environment() const {
    Environment seen;
    for (const std::string& name : exported_) {
      if (const std::string* value = variables_.find(name)) seen.set(name, *value);
    }
    return seen;
  }

  std::vector<UncheckedFile> unchecked;

 private:
  void export_value(std::string_view name, std::string_view value) {
    variables_.set(std::string(name), std::string(value));
    exported_.emplace(name);
  }

  /// Gives false for a command that is anything but assignments, with or without `export`.
  bool assign(std::span<const std::string_view> parts) {
    const bool exports = parts.front() == "export";
    if (exports) parts = parts.subspan(1);
    const auto name_in = [](std::string_view part) { return part.substr(0, part.find('=')); };
    if (!std::ranges::all_of(parts, [&](std::string_view part) {
          return is_variable_name(name_in(part)) && (exports || contains(part, "="));
        }))
      return false;
    for (const std::string_view part : parts) {
      const std::string name(name_in(part));
      if (contains(part, "="))
        variables_.set(name, expand_assigned_value(part.substr(name.size() + 1), variables_));
      if (exports) exported_.insert(name);
    }
    return true;
  }

  void note_what_is_missed(const std::string& path, const std::vector<std::string_view>& parts) {
    for (const std::string_view part : parts) {
      if (!matches_any({"LD_*=*", "CUDA_*=*"}, std::string(part)) ||
          (!unchecked.empty() && unchecked.back().path == path))
        continue;
      unchecked.push_back(
          {path, UncheckedFile::kVariable,
           text("it sets {} by more than a plain assignment; give the value with --env",
                split(part, "=").front())});
    }
  }

  Environment variables_;
  std::set<std::string, std::less<>> exported_;
};

}  // namespace

bool has_kernel(const Tree& tree) {
  const Strings boot = tree.list("/boot");
  const Strings releases = tree.list("/usr/lib/modules");
  return std::ranges::any_of(
             boot, [](const std::string& name) { return name.starts_with("vmlinuz-"); }) ||
         std::ranges::any_of(releases, [&](const std::string& release) {
           return tree.resolve(text("/usr/lib/modules/{}/vmlinuz", release)).has_value();
         });
}

void adopt_login_environment(Source& source) {
  const Tree& tree = *source.tree;
  LoginShell shell;
  shell.read_pam_file(tree.read("/etc/environment", kLongestProfile).value_or(""));
  for (const std::string& name : tree.list("/etc/profile.d")) {
    const std::string path = join_path("/etc/profile.d", name);
    if (name.ends_with(".sh"))
      shell.read_script(path, tree.read(path, kLongestProfile).value_or(""));
  }
  Environment environment = shell.environment();
  environment.overlay(source.environment);
  source.environment = std::move(environment);
  source.unchecked.insert(source.unchecked.end(), shell.unchecked.begin(), shell.unchecked.end());
}

}  // namespace imgcheck
