#include "registry/certificates.hpp"

#include "util/files.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// A release runs on any distribution, so the place is not built in.
std::string system_authorities(const Environment& environment) {
  for (const std::string& path :
       Strings{environment.get("SSL_CERT_FILE"), environment.get("CURL_CA_BUNDLE"),
               "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
               "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (auto bundle = read_if_there(path)) return *bundle;
  }
  return "";
}

}  // namespace

Certificates certificates_for(const std::string& host, const RegistrySettings& settings) {
  const Environment& environment = settings.environment;
  Certificates found{system_authorities(environment)};
  for (const std::string& path : settings.ca_files)
    found.authorities += "\n" + read_small_file(path);
  const std::string listed_directories = environment.get("SSL_CERT_DIR");
  for (const std::string_view directory : words(listed_directories, ":")) {
    for (const std::string& path : files_in(std::string(directory)))
      found.authorities += "\n" + read_if_there(path).value_or("");
  }
  const std::string home = environment.get("HOME");
  for (const std::string& directory :
       Strings{home + "/.config/containers", home + "/.docker", "/etc/containers", "/etc/docker"}) {
    for (const std::string& path : files_in(join_path(directory + "/certs.d", host))) {
      if (path.ends_with(".crt")) found.authorities += "\n" + read_small_file(path);
      if (!path.ends_with(".cert") || !found.client_certificate.empty()) continue;
      found.client_certificate = path;
      found.client_key = path.substr(0, path.rfind('.')) + ".key";
    }
  }
  return found;
}

}  // namespace imgcheck
