#include "registry/file_download.hpp"

#include "util/format.hpp"

namespace imgcheck {
namespace {

/// A lock file holds addresses without their logins.
std::string with_login(const std::string& url, const Strings& index_urls) {
  const std::string origin = origin_of_url(url);
  const std::string scheme = origin.substr(0, origin.find("://") + 3);
  for (const std::string& index : index_urls) {
    if (!contains(origin, "@") && index.starts_with(scheme) &&
        host_of_url(index) == host_of_url(url) && contains(origin_of_url(index), "@"))
      return index.substr(0, origin_of_url(index).size()) + url.substr(origin.size());
  }
  return url;
}

[[noreturn]] void refuse_download(const std::string& host, long status) {
  const std::string answer = text("{} answers HTTP {}", host, status);
  if (status == 429 || status >= 500) throw NetworkError(answer, NetworkError::Cause::broken);
  const bool wants_login = status == 401 || status == 403;
  throw Error(answer +
              (wants_login ? "; put its login in ~/.netrc, or in the address in UV_INDEX" : ""));
}

}  // namespace

FileDownload::FileDownload(std::string url, const Strings& index_urls,
                           const RegistrySettings& settings, ReadLimits& limits)
    : limits_(limits) {
  constexpr int kMostRedirects = 10;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    response_ = std::make_unique<HttpResponse>(
        HttpRequest{.url = with_login(url, index_urls), .uses_netrc = true}, settings);
    if (response_->status() == 200) return;
    if (response_->status() / 100 != 3) refuse_download(host_of_url(url), response_->status());
    response_->read_all(1);
    if (url.starts_with("https:") && !response_->redirect().starts_with("https:"))
      throw Error(host_of_url(url) + " redirects to plain HTTP");
    url = response_->redirect();
  }
  throw Error(text("{} redirects more than {} times", host_of_url(url), kMostRedirects));
}

std::size_t FileDownload::read(std::span<char> out) {
  const std::size_t count = response_->read(out);
  limits_.count_read(count);
  return count;
}

}  // namespace imgcheck
