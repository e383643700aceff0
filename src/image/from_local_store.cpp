// An image in Docker's or Podman's own store, through that program's `save`.
#include "image/locators.hpp"
#include "stream/program_stream.hpp"

namespace imgcheck {
namespace {

Located locate_in_local_store(const char* program, const std::string& name,
                              const ReadSettings& settings) {
  if (name.empty() || name.starts_with('-')) throw Error("that is not the name of an image");
  const auto limits = settings.new_limits();
  ProgramStream saved({program, "save", name}, "", *limits);
  return locate_in_stream(saved, "", settings, limits);
}

}  // namespace

Located locate_in_docker(const std::string& rest, const ReadSettings& settings) {
  return locate_in_local_store("docker", rest, settings);
}

Located locate_in_podman(const std::string& rest, const ReadSettings& settings) {
  return locate_in_local_store("podman", rest, settings);
}

}  // namespace imgcheck
