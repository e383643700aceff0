#include "rules/support/remedy.hpp"

#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

namespace {

std::string in_words(const Remedy& remedy) {
  using enum Remedy::Kind;
  const std::string what = shell_word(remedy.what);
  switch (remedy.kind) {
    case uninstall:
      return "pip uninstall " + what;
    case install:
      return "pip install " + what;
    case reinstall:
      return "pip install --force-reinstall --no-deps " + what;
    case install_with_conda:
      return "conda install " + what;
    case reinstall_with_conda:
      return "conda install --force-reinstall " + what;
    case apt_install:
      return "apt-get update && apt-get install -y " + remedy.what;
    case run:
      return remedy.what;
    case set_variable:
      return text("set {}={}", remedy.where, what);
    case unset_variable:
      return "unset " + remedy.where;
    case add_to_path:
      return text("add {} to {}", what, remedy.where);
    case remove_from_path:
      return text("remove {} from {}", what, remedy.where);
    default:
      return "";
  }
}

}  // namespace

std::string describe(const Remedies& remedies) {
  Strings steps;
  for (const Remedy& remedy : remedies) {
    if (!remedy.needs_search()) steps.push_back(in_words(remedy));
  }
  return join(steps, ", then ");
}

}  // namespace imgcheck
