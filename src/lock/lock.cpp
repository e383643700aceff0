#include "lock/lock.hpp"

#include <utility>

#include "stream/digest.hpp"
#include "util/error.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/strings.hpp"

namespace imgcheck {
namespace {

std::string digest_of_wheel(const Json& table) {
  for (const std::string algorithm : {"sha256", "sha512"}) {
    const std::string listed_hash = string_at(member(table, "hashes"), algorithm);
    std::string digest = lower(listed_hash.empty() ? string_at(table, "hash")
                                                   : text("{}:{}", algorithm, listed_hash));
    if (digest.starts_with(algorithm + ":")) return digest;
  }
  return "";
}

}  // namespace

LockedWheel locked_wheel(const Json& table, const std::string& directory) {
  const std::string url = string_at(table, "url");
  const std::string path =
      url.starts_with("file://") ? percent_decoded(url.substr(7)) : string_at(table, "path");
  LockedWheel wheel{string_at(table, "name"), url, digest_of_wheel(table),
                    parse_unsigned(string_at(table, "size")).value_or(0)};
  if (!path.empty()) wheel.location = path.starts_with('/') ? path : join_path(directory, path);
  if (wheel.file_name.empty())
    wheel.file_name = path.empty()
                          ? percent_decoded(base_name(url.substr(0, url.find_first_of("?#"))))
                          : base_name(path);
  if (!wheel.digest.empty() && !is_digest(wheel.digest))
    throw Error(text("the hash of {} is malformed", wheel.file_name));
  return wheel;
}

void Selection::add(const std::string& title, const std::vector<LockedWheel>& offered,
                    const WheelPlatform& platform) {
  const LockedWheel* best = nullptr;
  for (const LockedWheel& wheel : offered) {
    const auto rank = platform.rank_of_wheel(wheel.file_name);
    if (rank && (best == nullptr || rank >= platform.rank_of_wheel(best->file_name))) best = &wheel;
  }
  if (best != nullptr) {
    wheels.push_back(*best);
  } else if (offered.empty()) {
    leave_out(title, "it has no wheel, and would be built from source");
  } else {
    ++misfits;
    leave_out(title, text("it has no wheel for Python {} and glibc {} on {}", platform.python.str(),
                          platform.glibc.str(), name_of(platform.cpu)));
  }
}

void Selection::leave_out(std::string title, std::string reason) {
  unchecked.push_back({std::move(title), UncheckedFile::kPackage, std::move(reason)});
}

}  // namespace imgcheck
