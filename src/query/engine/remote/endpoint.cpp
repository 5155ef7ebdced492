#include "query/engine/remote/endpoint.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/url.h"

namespace assay::engine::remote {
namespace {

Error must_be(const std::string& expectation) {
  return {ErrorCode::kInvalidArgument, expectation};
}

bool truth_of(const std::string& name, const std::string& value) {
  const std::string word = to_lower(value);
  if (!is_one_of(word, {"true", "false", "1", "0"}))
    throw must_be(fmt::format("a URL whose {} is true or false", name));
  return word == "true" || word == "1";
}

void read_option(Endpoint& endpoint, const std::string& name, const std::string& value) {
  http::Tls& tls = endpoint.server.tls;
  const std::map<std::string, std::string*> texts = {
      {"user", &endpoint.user},         {"password", &endpoint.password},
      {"role", &endpoint.role},         {"proxy_path", &endpoint.path},
      {"tls_mode", &endpoint.tls_mode}, {"server_host_name", &tls.server_name}};
  const std::map<std::string, fs::path*> files = {{"ca_cert", &tls.ca_certificate},
                                                  {"client_cert", &tls.client_certificate},
                                                  {"client_cert_key", &tls.client_key}};
  if (texts.contains(name)) {
    *texts.at(name) = value;
  } else if (files.contains(name)) {
    *files.at(name) = value;
  } else if (name == "verify") {
    tls.verifies = truth_of(name, value);
  } else if (name == "secure") {
    endpoint.server.is_secure = truth_of(name, value);
  } else if (name == "compress") {
    endpoint.compresses = truth_of(name, value);
  } else if (name == "query_cache") {
    endpoint.may_use_query_cache = truth_of(name, value);
  } else {
    throw must_be(
        "a URL with only these options: ca_cert, client_cert, client_cert_key, compress, password, "
        "proxy_path, query_cache, role, secure, server_host_name, tls_mode, user, verify");
  }
}

}  // namespace

void Endpoint::read_url(std::string_view text) {
  const auto url = Url::parse(text);
  if (!url || url->host.empty() || url->path.find('/', 1) != std::string::npos) {
    throw must_be(
        "a URL like clickhouse://user:password@host:8123/database, with any sign in the password "
        "percent-encoded");
  }
  server.is_secure = url->scheme == "clickhouses";
  server.host = url->host;
  server.port = url->port;
  if (!url->user.empty()) user = url->user;
  if (url->password) password = *url->password;
  if (url->path.size() > 1) database = url->path.substr(1);
  for (const auto& [name, value] : url->query) read_option(*this, name, value);
}

void Endpoint::complete() {
  if (contains(server.host, ':') && !server.host.starts_with('[') &&
      std::ranges::count(server.host, ':') > 1) {
    server.host = "[" + server.host + "]";
  }
  for (const std::string& name : {server.host, server.tls.server_name}) {
    const auto url = Url::parse("http://" + name);
    if (!url || url->host != to_lower(name))
      throw must_be("given a bare host name, without a scheme, user, port or path");
  }
  if (server.port == 0) server.port = server.is_secure ? 8443 : 8123;
  if (user.empty()) user = "default";
  if (std::ranges::any_of(user, [](char c) { return is_ascii(c) && c < ' '; }))
    throw must_be("given a user name without control characters");
  std::vector<std::string> segments = split(path, '/');
  std::erase(segments, "");
  path = "/" + join(segments, "/");
  if (!Url::parse("http://host" + path) || contains(path, '?'))
    throw must_be("given a proxy path like /clickhouse");
  tls_mode = to_lower(tls_mode);
  if (!is_one_of(tls_mode, {"", "mutual", "proxy", "strict"}))
    throw must_be("given a TLS mode of mutual, proxy or strict");
  const http::Tls& tls = server.tls;
  if (!tls.client_key.empty() && tls.client_certificate.empty())
    throw must_be("given a client certificate along with its key");
  for (const fs::path& file : {tls.ca_certificate, tls.client_certificate, tls.client_key}) {
    if (file.empty()) continue;
    if (!server.is_secure) throw must_be("secure (clickhouses://) when it is given a certificate");
    if (std::error_code ignored; !fs::is_regular_file(file, ignored))
      throw must_be(fmt::format("given certificate files that exist ({} does not)", file.string()));
  }
}

std::string Endpoint::describe() const {
  return fmt::format("clickhouse{}://{}@{}/{}", server.is_secure ? "s" : "", percent_encode(user),
                     server.address(), percent_encode(database));
}

}  // namespace assay::engine::remote
