#pragma once

#include <string>
#include <string_view>

namespace imgcheck {

struct Reference {
  std::string host;  ///< With its port. "docker.io" for Docker Hub.
  std::string repository;
  std::string tag;
  std::string digest;
};

/// "nvidia/cuda:12.4.1-base", "localhost:5000/app@sha256:...". Throws Error.
Reference parse_reference(std::string_view name);
/// Whether the first part of a name is a host.
bool names_registry(std::string_view name);
/// `host` may have a port.
bool is_loopback(std::string_view host);

}  // namespace imgcheck
