// Archives that hold files, and no image.

#include "image/layered_tree.hpp"
#include "image/locators.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

std::string key_of_file(const OpenFile& file, const ReadSettings& settings) {
  return text("file {} {}", identity_of_file(file.fd()), settings.capture.identity());
}

/// $NAME, ${NAME} and ${NAME:-default}, with the quotes taken away.
std::string expand_shell_word(std::string_view word, const Environment& environment) {
  std::string value;
  for (std::size_t at = 0; at < word.size() && value.size() < 1U << 16U; ++at) {
    if (word[at] != '$') {
      if (word[at] != '"' && word[at] != '\'') value += word[at];
      continue;
    }
    const bool is_braced = word.substr(at + 1).starts_with('{');
    const std::size_t start = at + (is_braced ? 2 : 1);
    const std::size_t end =
        std::min(word.find_first_not_of(
                     "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_", start),
                 word.size());
    const std::string set = environment.get(word.substr(start, end - start));
    at = is_braced ? std::min(word.find('}', end), word.size()) : end - 1;
    const bool takes_default = set.empty() && is_braced && word.substr(end).starts_with(":-");
    value += takes_default ? replace_all(word.substr(end + 2, at - end - 2), "\"", "") : set;
  }
  return value;
}

/// Apptainer keeps an image's variables as shell scripts. Nothing is run: only plain assignments at
/// the start of a line count.
Environment apptainer_environment(const Tree& tree) {
  constexpr std::string_view kDirectory = "/.singularity.d/env";
  Environment environment;
  for (const std::string& name : tree.list(kDirectory)) {
    // Those from 94 on are Apptainer's own, and depend on how it is started.
    if (name >= "94") continue;
    const std::string script = tree.read(join_path(kDirectory, name), 1 << 20).value_or("");
    for (std::string_view line : words(script, "\n")) {
      if (trim(line).starts_with("export ")) line = trim(trim(line).substr(7));
      const std::string_view variable = line.substr(0, line.find('='));
      if (variable.size() == line.size() ||
          variable.find_first_of(" \t#$") != std::string_view::npos)
        continue;
      environment.set(std::string(variable),
                      expand_shell_word(trim(line.substr(variable.size() + 1)), environment));
    }
  }
  return environment;
}

}  // namespace

std::optional<Layer> recall_file(const OpenFile& file, const ReadSettings& settings) {
  auto bytes = settings.cache.find(key_of_file(file, settings));
  if (!bytes) return std::nullopt;
  return std::make_shared<const std::string>(std::move(*bytes));
}

void remember_file(const OpenFile& file, const Layer& layer, const ReadSettings& settings) {
  settings.cache.store(key_of_file(file, settings), *layer);
}

Source open_files(const Layer& layer, const ReadSettings& settings) {
  const auto tree = std::make_shared<LayeredTree>(std::vector{layer});
  const bool is_root = looks_like_root(*tree) || tree->resolve("/.singularity.d");
  Source source = open_tree("the archive", tree, is_root ? RootKind::root : RootKind::loose_files,
                            settings.libs);
  source.environment = apptainer_environment(*tree);
  return source;
}

}  // namespace imgcheck
