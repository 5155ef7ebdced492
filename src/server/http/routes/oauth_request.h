#pragma once

#include "server/auth/authentication/authenticator.h"
#include "server/http/routes/request_context.h"

// What the routes of the built-in OAuth server share.
namespace assay::http {

// Throws Refusal unless anyone can sign in with a password.
void require_passwords(auth::Authenticator& authenticator);

// The posted form. Throws oauth::Failure.
Form read_form(const Incoming& request);
// Checks the `resource` parameter (RFC 8707), which may be empty. Throws oauth::Failure.
void check_resource(const RequestContext& call, std::string_view resource);

}  // namespace assay::http
