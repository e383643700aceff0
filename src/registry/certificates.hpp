#pragma once

#include "registry/settings.hpp"

namespace imgcheck {

struct Certificates {
  /// The system's authorities and those that the user added, as PEM.
  std::string authorities;
  std::string client_certificate;
  std::string client_key;
};

/// With what Docker's and Podman's certs.d directories hold for `host`. Throws Error.
Certificates certificates_for(const std::string& host, const RegistrySettings& settings);

}  // namespace imgcheck
