#include "base/http/connection.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstdio>

#include <cstdlib>
#include "base/text.h"
#include "base/url.h"

namespace assay::http {
namespace {

using List = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

List list_of(const std::vector<std::string>& lines) {
  curl_slist* list = nullptr;
  for (const std::string& line : lines) list = curl_slist_append(list, line.c_str());
  return {list, curl_slist_free_all};
}

CURLM* new_multi() {
  [[maybe_unused]] static const CURLcode ready = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_multi_init();
}

std::size_t append_to(char* bytes, std::size_t /*one*/, std::size_t size, void* target) {
  static_cast<std::string*>(target)->append(bytes, size);
  return size;
}

Failure explain(CURLcode code, std::string_view detail, const Server& server) {
  const auto failure = [&](std::string_view what, std::string hint) {
    return Failure(ErrorCode::kUnavailable,
                   fmt::format("{} {}: {}.", what, server.address(),
                               detail.empty() ? curl_easy_strerror(code) : detail),
                   std::move(hint));
  };
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
      return failure(
          "Cannot connect to",
          "Check the host and port, and that the server is up. The next call tries again.");
    case CURLE_PEER_FAILED_VERIFICATION:
      return failure(
          "Cannot trust the TLS certificate of",
          "Give the certificate of the CA that signed it, or the name that it was issued for.");
    case CURLE_SSL_CACERT_BADFILE:
      return failure("Cannot use the CA certificate for", "It must be a PEM file.");
    case CURLE_SSL_CERTPROBLEM:
      return failure("Cannot use the client certificate for",
                     "The certificate and its key must be PEM files that belong together, without "
                     "a passphrase.");
    case CURLE_SSL_CONNECT_ERROR:
      return failure(
          "The TLS handshake failed with",
          "The port may speak plain HTTP or another protocol, or want a client certificate.");
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      return failure("No HTTP answer came from", "The port may speak TLS or another protocol.");
    default:
      return failure(
          "The connection broke to",
          server.is_secure
              ? "Call again. If it lasts, the server may want another client certificate."
              : "Call again. If it lasts, the port may speak TLS or another protocol.");
  }
}

}  // namespace

struct Connection::State {
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy.get(), option, value);
  }

  void set_up_tls() {
    const Tls& tls = server.tls;
    set(CURLOPT_SSL_VERIFYPEER, tls.verifies ? 1L : 0L);
    set(CURLOPT_SSL_VERIFYHOST, tls.verifies ? 2L : 0L);
    if (!tls.ca_certificate.empty()) {
      set(CURLOPT_CAINFO, tls.ca_certificate.c_str());
      set(CURLOPT_CAPATH, nullptr);
    } else if (const char* file = secure_getenv("SSL_CERT_FILE");
               file != nullptr && *file != '\0') {
      // OpenSSL's own way to name the system's store, which libcurl passes over.
      set(CURLOPT_CAINFO, file);
    }
    if (!tls.client_certificate.empty()) set(CURLOPT_SSLCERT, tls.client_certificate.c_str());
    if (!tls.client_key.empty()) set(CURLOPT_SSLKEY, tls.client_key.c_str());
    // Otherwise OpenSSL would ask the terminal for a passphrase.
    set(CURLOPT_KEYPASSWD, "");
    if (tls.server_name.empty()) return;
    route = list_of({"::" + server.address()});
    set(CURLOPT_CONNECT_TO, route.get());
  }

  void set_body() {
    if (request.body_file.empty()) {
      set(CURLOPT_POSTFIELDS, request.body.data());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      return;
    }
    upload.reset(std::fopen(request.body_file.c_str(), "rbe"));
    if (!upload) throw system_failure("open " + request.body_file.string());
    set(CURLOPT_POSTFIELDS, nullptr);
    set(CURLOPT_READDATA, upload.get());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(fs::file_size(request.body_file)));
  }

  void advance() {
    int running = 0;
    curl_multi_perform(multi.get(), &running);
    if (const CURLMsg* message = curl_multi_info_read(multi.get(), &running))
      outcome = message->data.result;
  }

  void wait(std::chrono::milliseconds patience) const {
    curl_multi_poll(multi.get(), nullptr, 0, static_cast<int>(patience.count()), nullptr);
  }

  void detach() const { curl_multi_remove_handle(multi.get(), easy.get()); }

  Server server;
  std::string origin;
  Request request;
  List headers{nullptr, curl_slist_free_all};
  List route{nullptr, curl_slist_free_all};
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> upload{nullptr, std::fclose};
  std::array<char, CURL_ERROR_SIZE> detail{};
  std::string arriving;
  std::string given;
  std::optional<CURLcode> outcome;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{new_multi(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{curl_easy_init(), curl_easy_cleanup};
};

Connection::Connection(Server server) : state_(std::make_unique<State>(std::move(server))) {
  State& state = *state_;
  const Server& to = state.server;
  const bool is_renamed = to.is_secure && !to.tls.server_name.empty();
  state.origin = fmt::format("{}://{}:{}", to.is_secure ? "https" : "http",
                             is_renamed ? to.tls.server_name : to.host, to.port);
  state.set(CURLOPT_NOSIGNAL, 1L);
  state.set(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  state.set(CURLOPT_USERAGENT, "assay");
  state.set(CURLOPT_TCP_KEEPALIVE, 1L);
  state.set(CURLOPT_BUFFERSIZE, 64L << 10U);
  state.set(CURLOPT_CONNECTTIMEOUT_MS, std::lround(to.connect_seconds * 1000));
  state.set(CURLOPT_ERRORBUFFER, state.detail.data());
  state.set(CURLOPT_WRITEFUNCTION, append_to);
  state.set(CURLOPT_WRITEDATA, &state.arriving);
  if (is_loopback(to.host)) state.set(CURLOPT_PROXY, "");
  if (to.is_secure) state.set_up_tls();
}

Connection::~Connection() {
  state_->detach();
}

void Connection::start(Request request) {
  State& state = *state_;
  state.detach();
  state.arriving.clear();
  state.outcome.reset();
  state.detail[0] = '\0';
  state.request = std::move(request);
  Request& sent = state.request;
  sent.headers.emplace_back("Expect:");
  if (!sent.is_get) sent.headers.push_back("Content-Type: " + sent.content_type);
  state.headers = list_of(sent.headers);
  state.set(CURLOPT_URL, (state.origin + sent.target).c_str());
  state.set(CURLOPT_HTTPHEADER, state.headers.get());
  state.set(CURLOPT_USERNAME, sent.user.empty() ? nullptr : sent.user.c_str());
  state.set(CURLOPT_PASSWORD, sent.user.empty() ? nullptr : sent.password.c_str());
  state.set(CURLOPT_FRESH_CONNECT, sent.is_repeatable ? 0L : 1L);
  state.set(sent.is_get ? CURLOPT_HTTPGET : CURLOPT_POST, 1L);
  if (!sent.is_get) state.set_body();
  curl_multi_add_handle(state.multi.get(), state.easy.get());
}

std::string_view Connection::read(const CallContext& context) {
  State& state = *state_;
  while (state.arriving.empty() && !state.outcome) {
    context.check();
    state.advance();
    if (state.arriving.empty() && !state.outcome) state.wait(CallContext::kPollInterval);
  }
  state.given.clear();
  state.given.swap(state.arriving);
  if (state.given.empty() && state.outcome != CURLE_OK)
    throw explain(*state.outcome, trim(state.detail.data()), state.server);
  return state.given;
}

bool Connection::discard(std::chrono::milliseconds patience) {
  State& state = *state_;
  const auto deadline = CallContext::Clock::now() + patience;
  while (!state.outcome) {
    state.advance();
    state.arriving.clear();
    if (state.outcome || CallContext::Clock::now() >= deadline) break;
    state.wait(std::chrono::milliseconds(1));
  }
  return state.outcome.has_value();
}

bool Connection::has_sent() const {
  long bytes = 0;
  curl_easy_getinfo(state_->easy.get(), CURLINFO_REQUEST_SIZE, &bytes);
  return bytes > 0;
}

long Connection::status() const {
  long code = 0;
  curl_easy_getinfo(state_->easy.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

std::string Connection::header(const char* name) const {
  curl_header* found = nullptr;
  const CURLHcode code = curl_easy_header(state_->easy.get(), name, 0, CURLH_HEADER, -1, &found);
  return code == CURLHE_OK ? found->value : "";
}

}  // namespace assay::http
