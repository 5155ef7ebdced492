#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "base/url.h"
#include "server/http/routes/login_page.h"
#include "server/http/routes/oauth_request.h"
#include "server/http/routes/routes.h"

namespace assay::http {
namespace {

using auth::Authenticator;
using auth::oauth::Failure;

constexpr double kTransactionSeconds = 900;
constexpr std::size_t kMaxStateBytes = 4096;
constexpr std::size_t kDigestBytes = 32;

// A checked request, on its way through the login page. It is signed, not stored, so a stranger who
// starts many fills nothing.
struct Transaction {
  std::string seal(auth::Signer& signer) const {
    const std::string content = to_base64url(json::write(json::Array{
        asked.client, asked.redirect_uri, asked.challenge, asked.resource, client_name, state}));
    return content + "." + signer.sign("login " + content, kTransactionSeconds);
  }

  static Transaction open(const std::string& sealed, auth::Signer& signer) {
    const std::size_t dot = sealed.find('.');
    const std::string content = sealed.substr(0, dot);
    if (signer.check("login " + content, sealed.substr(dot + 1)) != auth::Signer::Verdict::kValid)
      throw Failure("invalid_request", "This page has expired, or its address is incomplete.");
    const json::Value parts = json::parse(from_base64url(content).value_or(""));
    const auto part = [&](std::size_t at) { return std::string(json::text_of(parts.at(at))); };
    return {{part(0), part(1), part(2), part(3)}, part(4), part(5)};
  }

  auth::oauth::Authorization asked;
  std::string client_name;
  std::string state;
};

Reply redirect(const std::string& location) {
  return Reply{302}.with("Location", location);
}

// `iss` lets a client that uses several servers tell whose answer this is (RFC 9207).
Reply back_to_client(const RequestContext& call, const Transaction& transaction, Headers fields) {
  if (!transaction.state.empty()) fields.emplace_back("state", transaction.state);
  fields.emplace_back("iss", call.base_url);
  std::string location = transaction.asked.redirect_uri;
  for (const auto& [name, value] : fields)
    location +=
        fmt::format("{}{}={}", contains(location, '?') ? '&' : '?', name, percent_encode(value));
  return redirect(location);
}

Reply report_to_client(const RequestContext& call, const Transaction& transaction,
                       const Failure& failure) {
  return back_to_client(
      call, transaction,
      {{"error", std::string(failure.name())}, {"error_description", failure.what()}});
}

std::string host_of(const std::string& url) {
  return Url::parse(url).value_or(Url()).host;
}

void check_request(const RequestContext& call, const Form& query) {
  if (query["response_type"] != "code")
    throw Failure("unsupported_response_type", "response_type must be code.");
  if (query["code_challenge_method"] != "S256" ||
      from_base64url(query["code_challenge"]).value_or("").size() != kDigestBytes)
    throw Failure("invalid_request",
                  "This needs a code_challenge, with code_challenge_method S256.");
  check_resource(call, query["resource"]);
}

Reply authorize(RequestContext& call, Authenticator& authenticator) {
  const Form& query = call.request().query;
  const auth::oauth::Client client = authenticator.clients().find(query["client_id"]);
  const bool is_implied = query["redirect_uri"].empty() && client.redirect_uris.size() == 1;
  const Transaction transaction{
      {client.id, is_implied ? client.redirect_uris.front() : query["redirect_uri"],
       query["code_challenge"], resource_of(call)},
      client.name,
      query["state"]};
  if (!client.may_redirect_to(transaction.asked.redirect_uri))
    throw Failure("invalid_request", "redirect_uri is not one that the client has registered.");
  if (transaction.state.size() > kMaxStateBytes)
    throw Failure("invalid_request", "state is longer than 4 KiB.");
  try {
    check_request(call, query);
  } catch (const Failure& failure) {
    // Anyone can register an address, so a bad request must not send people there unasked.
    if (!is_loopback(host_of(transaction.asked.redirect_uri))) throw;
    return report_to_client(call, transaction, failure);
  }
  return redirect(call.base_url + "/login?txn=" + transaction.seal(authenticator.signer()));
}

LoginForm form_for(const Transaction& transaction, const std::string& sealed) {
  const std::string& uri = transaction.asked.redirect_uri;
  return {transaction.client_name, host_of(transaction.asked.client), host_of(uri),
          is_loopback(host_of(uri)) || auth::oauth::is_app_redirect(uri), sealed};
}

Reply show_form(RequestContext& call, Authenticator& authenticator) {
  const std::string& sealed = call.request().query["txn"];
  return login_page(200, form_for(Transaction::open(sealed, authenticator.signer()), sealed));
}

Reply sign_in(RequestGate& gate, RequestContext& call, Authenticator& authenticator) {
  const Form posted = read_form(call.request());
  const Transaction transaction = Transaction::open(posted["txn"], authenticator.signer());
  if (!posted["deny"].empty())
    return report_to_client(call, transaction, {"access_denied", "The sign-in was cancelled."});
  LoginForm form = form_for(transaction, posted["txn"]);
  form.email = posted["email"];
  try {
    if (const auto login = gate.check_password(call, form.email, posted["password"])) {
      call.notes[login->is_proven ? "user" : "label"] = login->name;
      authenticator.clients().keep(transaction.asked.client);
      return back_to_client(call, transaction,
                            {{"code", authenticator.grants().start(transaction.asked, *login)}});
    }
  } catch (const auth::Throttled& limit) {
    form.problem =
        fmt::format("{} Try again in {} min.", limit.what(), (limit.seconds() + 59) / 60);
    return login_page(429, form).with("Retry-After", std::to_string(limit.seconds()));
  }
  form.problem = "That email or password is wrong.";
  return login_page(401, form);
}

}  // namespace

void add_login_routes(std::vector<Route>& routes, Authenticator& authenticator, RequestGate& gate) {
  const auto add = [&](const char* method, const char* path,
                       const std::function<Reply(RequestContext&, Authenticator&)>& answer) {
    routes.push_back(
        {method, path, Route::Kind::kOwnPage, [&authenticator, answer](const auto& call) {
           require_passwords(authenticator);
           try {
             call->reply(answer(*call, authenticator));
           } catch (const Failure& failure) {
             call->notes["oauth_error"] = failure.name();
             call->reply(dead_end_page(failure.what()));
           }
         }});
  };
  add("GET", "/authorize", authorize);
  add("GET", "/login", show_form);
  add("POST", "/login", std::bind_front(sign_in, std::ref(gate)));
}

}  // namespace assay::http
