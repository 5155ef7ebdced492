#include "server/http/perimeter.h"

#include <ranges>

#include "base/text.h"
#include "base/url.h"

namespace assay::http {
namespace {

bool is_listed(const std::vector<std::string>& patterns, std::string_view value) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    if (!pattern.ends_with(":*")) return pattern == value;
    std::string_view port = value;
    return consume(port, pattern.substr(0, pattern.size() - 1)) &&
           parse_number<std::uint16_t>(port);
  });
}

// Some proxies add the client's port.
std::optional<Network> read_hop(std::string_view hop) {
  hop = trim(hop);
  if (consume(hop, "[")) hop = hop.substr(0, hop.find(']'));
  if (std::ranges::count(hop, ':') == 1) hop = hop.substr(0, hop.find(':'));
  return contains(hop, '/') ? std::nullopt : Network::parse(hop);
}

Network socket_of(const Incoming& request) {
  const std::string& address = request.socket_address;
  return Network::parse(address.substr(0, address.find('%'))).value_or(Network());
}

}  // namespace

bool is_plain_host(std::string_view host) {
  const auto is_fit = [](char c) {
    return is_word_char(c) || contains(std::string_view(".-:[]"), c);
  };
  if (host.empty() || !std::ranges::all_of(host, is_fit)) return false;
  const auto url = Url::parse("http://" + std::string(host));
  return url && !url->host.empty();
}

bool Perimeter::is_proxy(const Network& address) const {
  return std::ranges::any_of(options_.proxies,
                             [&](const Network& proxy) { return proxy.holds(address); });
}

// Each proxy appends whom it heard from. What stands before the first stranger is that one's word.
Network Perimeter::address_of(const Incoming& request) const {
  Network address = socket_of(request);
  if (!is_proxy(address)) return address;
  const std::vector<std::string> hops = split(request.header("x-forwarded-for"), ',');
  for (const std::string& hop : std::views::reverse(hops)) {
    const auto earlier = read_hop(hop);
    if (!earlier || !is_proxy(address)) break;
    address = *earlier;
  }
  return address;
}

std::string Perimeter::admit(const Incoming& request, bool is_own_page) const {
  const bool is_forwarded = is_proxy(socket_of(request));
  const std::string host = to_lower(request.header(
      is_forwarded && request.has_header("x-forwarded-host") ? "x-forwarded-host" : "host"));
  const bool is_known = is_listed(options_.hosts, host);
  const bool is_secure = is_forwarded && to_lower(request.header("x-forwarded-proto")) == "https";
  std::string url = options_.public_url.empty() ? (is_secure ? "https://" : "http://") + host
                                                : options_.public_url;
  if (request.has_header("origin")) {
    const std::string origin = to_lower(request.header("origin"));
    // Where any host will do, a page could have pointed its own name at this server.
    // It would still have no cookie of this server's.
    const bool is_own = origin == url && (is_known ? is_own_page || options_.lists_own_origin
                                                   : is_own_page && options_.needs_sign_in);
    if (!is_own && !is_listed(options_.origins, origin))
      throw Refusal(403, "Invalid Origin header");
  }
  if (!is_known && !(options_.hosts.empty() && is_plain_host(host)))
    throw Refusal(421, "Invalid Host header");
  return url;
}

Headers Perimeter::sharing_for(const Incoming& request) const {
  if (options_.origins.empty()) return {};
  Headers headers = {{"Vary", "Origin"}};
  const std::string origin = request.header("origin");
  if (!is_listed(options_.origins, to_lower(origin))) return headers;
  headers.emplace_back("Access-Control-Allow-Origin", origin);
  if (request.method != "OPTIONS") {
    headers.emplace_back("Access-Control-Expose-Headers",
                         "WWW-Authenticate, Retry-After, X-Request-Id, Mcp-Session-Id");
    return headers;
  }
  headers.emplace_back("Access-Control-Allow-Methods", "GET, POST, DELETE");
  headers.emplace_back("Access-Control-Allow-Headers",
                       request.header("access-control-request-headers"));
  headers.emplace_back("Access-Control-Max-Age", "600");
  return headers;
}

}  // namespace assay::http
