// One file from a package index, as a stream.
#pragma once

#include <memory>
#include <string>

#include "registry/http.hpp"
#include "stream/read_limits.hpp"

namespace imgcheck {

class FileDownload final : public Stream {
 public:
  /// Follows redirects. A server gets the login that one of `index_urls` or ~/.netrc has for it.
  /// Throws NetworkError where another try may succeed, and otherwise Error.
  FileDownload(std::string url, const Strings& index_urls, const RegistrySettings& settings,
               ReadLimits& limits);
  std::size_t read(std::span<char> out) override;

 private:
  std::unique_ptr<HttpResponse> response_;
  ReadLimits& limits_;
};

}  // namespace imgcheck
