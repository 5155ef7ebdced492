#pragma once

#include "server/auth/authentication/authenticator.h"
#include "server/mcp/peer.h"
#include "toolkit/services.h"

namespace assay::report_sharing {

// Tells what rights the owner of a schedule has now, while they are not there to sign in.
// Thread-safe.
class Owners {
 public:
  explicit Owners(const toolkit::Services& services) : services_(services) {}

  // An HTTP server calls this before it runs any schedule.
  void serve_with(auth::Authenticator& authenticator) { authenticator_ = &authenticator; }

  // Whether the rights of the caller with that id can be looked up later.
  static bool is_lasting(const std::string& id);
  // Throws NOT_ALLOWED for a caller whose rights could not be looked up later.
  static void check_lasting(const Caller& caller);
  // Whether this process can tell. Only an HTTP server knows of its ASSAY_TOKEN.
  bool knows(const std::string& id) const;
  // Nothing once they can no longer sign in.
  std::optional<Caller> find(const std::string& id) const;
  // Makes links as the owner's own calls would. Empty where nothing is served over HTTP.
  mcp::Linker linker(const std::string& id, const std::string& base_url) const;

 private:
  const toolkit::Services& services_;
  auth::Authenticator* authenticator_ = nullptr;
};

}  // namespace assay::report_sharing
