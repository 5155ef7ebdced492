#include "query/sources/locations.h"

#include <fmt/core.h>

#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "base/url.h"
#include "platform/store/postgres/options.h"
#include "query/engine/postgres/address.h"

namespace assay::sources {
namespace {

std::string plain_host(const std::string& host) {
  if (is_one_of(host, {"127.0.0.1", "::1", "[::1]"})) return "localhost";
  // PostgreSQL takes the folder of a socket for a host.
  return host.starts_with('/') ? host : to_lower(host);
}

}  // namespace

// The account is part of it: its row policies and its defaults decide what a table's name gives.
std::string location_of(const engine::remote::Endpoint& endpoint) {
  return fmt::format("clickhouse://{}@{}:{}{}/{}{}",
                     endpoint.user.empty() ? "default" : endpoint.user,
                     plain_host(endpoint.server.host), endpoint.server.port,
                     endpoint.path == "/" ? "" : endpoint.path,
                     endpoint.database.empty() ? "default" : endpoint.database,
                     endpoint.role.empty() ? "" : " role=" + endpoint.role);
}

std::string location_of_postgres(const std::string& url) {
  auto options = store::postgres::options_in_force(engine::postgres::Address(url).text());
  std::string location =
      fmt::format("postgres://{}@{}:{}/{}", options["user"],
                  plain_host(options[options["host"].empty() ? "hostaddr" : "host"]),
                  options["port"], options[options["dbname"].empty() ? "user" : "dbname"]);
  if (!options["service"].empty()) location += " service=" + options["service"];
  // They can set a search_path, a role or what a row policy reads, which may be a secret.
  constexpr std::size_t kDigestDigits = 12;
  if (!options["options"].empty())
    location += " options=" + sha256(options["options"]).substr(0, kDigestDigits);
  return location;
}

// Links are not followed: one that is pointed at each day's export names one source.
std::vector<std::string> locations_of(const std::vector<fs::path>& data) {
  std::set<std::string> paths;
  for (const fs::path& path : data)
    paths.insert((fs::absolute(path) / "").lexically_normal().parent_path());
  return {paths.begin(), paths.end()};
}

}  // namespace assay::sources
