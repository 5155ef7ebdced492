#pragma once

#include "base/json.h"
#include "base/ttl_cache.h"
#include "platform/store/store.h"
#include "server/auth/oauth/failure.h"

namespace assay::auth::oauth {

// A program that asks people to sign in.
struct Client {
  // Whether `uri` is exactly as registered, but for the port of a loopback address (RFC 8252).
  bool may_redirect_to(std::string_view uri) const;

  std::string id;
  std::string name;  // As it calls itself.
  std::vector<std::string> redirect_uris;
  std::string secret_hash;  // Empty for a public client.
};

// Whether `uri` has the private scheme of an app that may be sent a code (RFC 8252, section 7.1).
bool is_app_redirect(std::string_view uri);

// Clients that registered (RFC 7591), and those whose id is the URL of their metadata. Thread-safe.
class Clients {
 public:
  // Metadata is fetched only from `hosts`, each a "host" or a "host:port".
  Clients(store::Store& store, std::vector<std::string> hosts, fs::path authority)
      : store_(store), hosts_(std::move(hosts)), authority_(std::move(authority)) {}

  bool reads_documents() const { return !hosts_.empty(); }

  // Registers a client, and returns the registration's response. This and the next two functions
  // throw Failure.
  json::Object add(const json::Value& metadata);
  Client find(const std::string& id);
  void authenticate(const std::string& id, std::string_view secret);

  // Keeps a client for good. A client that nobody signs in with is forgotten.
  void keep(const std::string& id);

 private:
  struct Fetched {
    Client client;
    double seconds = 0;
    Stopwatch age;
  };

  Client fetch(const std::string& url);

  store::Store& store_;
  std::vector<std::string> hosts_;
  fs::path authority_;
  TtlCache<Fetched> fetched_{3600};
};

}  // namespace assay::auth::oauth
