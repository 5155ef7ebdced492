#include "server/serving/perimeter.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/serving/sign_in.h"

namespace assay::serving {
namespace {

std::vector<std::string> hosts_of(const Settings& serving, std::uint16_t port) {
  std::vector<std::string> hosts = serving.allowed_hosts;
  const std::string own = bracketed_host(serving);
  if (hosts.empty() && listens_everywhere(serving) && serving.public_url.empty()) {
    // A container does not know its names. A page that rebinds one has no token, nor a listed
    // origin.
    if (serving.unlisted_hosts_error.empty()) return {};
    throw Error(ErrorCode::kInvalidArgument, serving.unlisted_hosts_error);
  }
  if (hosts.empty() && (listens_on_loopback(serving) || listens_everywhere(serving))) {
    for (const std::string name : {"127.0.0.1", "localhost", "[::1]"})
      hosts.insert(hosts.end(), {name, name + ":*"});
  }
  if (serving.allowed_hosts.empty() && !listens_everywhere(serving))
    hosts.push_back(port == 80 ? own : fmt::format("{}:{}", own, port));
  if (!serving.public_url.empty()) {
    const std::string name = serving.public_url.substr(serving.public_url.find("://") + 3);
    hosts.insert(hosts.end(), {name, name + ":*"});
  }
  return hosts;
}

}  // namespace

bool listens_everywhere(const Settings& serving) {
  return is_one_of(bracketed_host(serving), {"0.0.0.0", "[::]"});
}

http::Perimeter perimeter_of(const Settings& serving, std::uint16_t port) {
  http::Perimeter::Options options{.hosts = hosts_of(serving, port),
                                   .origins = serving.allowed_origins,
                                   .public_url = serving.public_url,
                                   .needs_sign_in = !serving.sign_in.is_disabled,
                                   .lists_own_origin = serving.lists_own_origin};
  for (const std::string& proxy : serving.trusted_proxies) {
    if (const auto network = http::Network::parse(proxy)) options.proxies.push_back(*network);
  }
  return http::Perimeter(std::move(options));
}

}  // namespace assay::serving
