#pragma once

#include "server/http/message.h"
#include "server/http/network.h"

namespace assay::http {

// Which hosts this server answers as, which pages may call it, and which proxies it believes.
class Perimeter {
 public:
  // A host or an origin is in lower case. It is exact, or ends in ":*" for any port.
  struct Options {
    std::vector<std::string> hosts;  // Empty for any.
    std::vector<std::string> origins;
    std::vector<Network> proxies;
    std::string public_url;  // Without a path. May be empty.
    bool needs_sign_in = false;
    bool lists_own_origin = true;  // Whether this server's own pages count as listed.
  };

  explicit Perimeter(Options options) : options_(std::move(options)) {}

  // The client's address, behind any trusted proxies.
  Network address_of(const Incoming& request) const;

  // Returns the URL at which the client reached this server. Throws Refusal.
  std::string admit(const Incoming& request, bool is_own_page) const;

  // The CORS headers for the response to `request`: none unless its origin is listed.
  Headers sharing_for(const Incoming& request) const;

 private:
  bool is_proxy(const Network& address) const;

  Options options_;
};

// Whether `host` is safe to put in a URL, as "example.com:8000" is.
bool is_plain_host(std::string_view host);

}  // namespace assay::http
