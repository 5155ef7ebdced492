#pragma once

#include "base/http/address.h"
#include "base/pool.h"

namespace assay::evm {

// An HTTP service whose URL may hold a key anywhere after its host. Thread-safe.
class Service {
 public:
  struct Answer {
    long status = 0;
    std::string body;
    double retry_after = 0;  // Seconds.
  };

  explicit Service(const std::string& url);

  // The part of a service's URL that may be shown.
  static std::string describe(std::string_view url);

  // post() and get() throw http::Failure, and TOO_LARGE for an answer beyond `max_bytes`.
  Answer post(std::string json, std::size_t max_bytes, const CallContext& context);
  // `path` and `query` are added to the URL's own.
  Answer get(std::string_view path, std::string_view query, std::size_t max_bytes,
             const CallContext& context);

  // A message from the service, shortened, and without any part of the URL that it echoed.
  std::string scrubbed(std::string text) const;

 private:
  Answer exchange(http::Request request, std::size_t max_bytes, const CallContext& context);

  http::Address address_;
  std::vector<std::string> secrets_;  // The longest first.
  Pool<http::Connection> pool_{64};
};

}  // namespace assay::evm
