#include "registry/reference.hpp"

#include "stream/digest.hpp"
#include "util/format.hpp"
#include "util/strings.hpp"

namespace imgcheck {
namespace {

bool is_made_of(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= 255 && std::all_of(name.begin(), name.end(), [&](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || punctuation.find(c) != std::string_view::npos;
  });
}

}  // namespace

bool names_registry(std::string_view name) {
  const std::string_view first = name.substr(0, name.find('/'));
  return first.size() < name.size() &&
         (first == "localhost" || first.find_first_of(".:") != std::string_view::npos);
}

bool is_loopback(std::string_view host) {
  const std::string_view name = host.substr(0, host.find(':'));
  return name == "localhost" || host.starts_with("[::1]") ||
         (name.starts_with("127.") &&
          name.find_first_not_of("0123456789.") == std::string_view::npos);
}

Reference parse_reference(std::string_view name) {
  if (name.starts_with("//")) name.remove_prefix(2);
  Reference reference{"docker.io", "", "latest"};
  if (const std::size_t at = name.find('@'); at != std::string_view::npos) {
    reference.digest = name.substr(at + 1);
    name = name.substr(0, at);
    if (!is_digest(reference.digest))
      throw Error(
          "what follows its @ is not a sha256 or sha512 digest; credentials come from docker "
          "login, not from the name");
  }
  if (names_registry(name)) {
    reference.host = lower(name.substr(0, name.find('/')));
    name.remove_prefix(reference.host.size() + 1);
  }
  if (const std::size_t colon = name.find(':'); colon != std::string_view::npos) {
    reference.tag = name.substr(colon + 1);
    name = name.substr(0, colon);
  }
  if (reference.host == "index.docker.io" || reference.host == "registry-1.docker.io")
    reference.host = "docker.io";
  reference.repository =
      (reference.host == "docker.io" && !contains(name, "/") ? "library/" : "") + std::string(name);

  if (!is_made_of(reference.host, ".-:[]")) throw Error(text("'{}' is not a host", reference.host));
  if (!is_made_of(name, "._-/") || contains(name, "..") || name.ends_with('/'))
    throw Error(text(
        "'{}' is not a repository's name, which has lower-case letters, digits and . _ - /", name));
  if (!is_made_of(lower(reference.tag), "._-") || reference.tag.starts_with('.'))
    throw Error(text("'{}' is not a tag", reference.tag));
  return reference;
}

}  // namespace imgcheck
