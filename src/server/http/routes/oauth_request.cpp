#include "server/http/routes/oauth_request.h"

#include "base/text.h"
#include "server/http/routes/request_gate.h"

namespace assay::http {

using auth::oauth::Failure;

void require_passwords(auth::Authenticator& authenticator) {
  if (!authenticator.offers_passwords())
    throw Refusal(404, "Nobody signs in with a password here. Use a token.");
}

Form read_form(const Incoming& request) {
  auto form = Form::parse(request.body);
  if (!form || request.media_type() != "application/x-www-form-urlencoded")
    throw Failure("invalid_request", "The body must be a form in which no field comes twice.");
  return std::move(*form);
}

void check_resource(const RequestContext& call, std::string_view resource) {
  if (resource.ends_with('/')) resource.remove_suffix(1);
  if (!is_one_of(to_lower(resource),
                 {"", call.base_url, resource_of(call), call.base_url + "/sse"}))
    throw Failure("invalid_target", "resource must be " + resource_of(call) + ".");
}

}  // namespace assay::http
