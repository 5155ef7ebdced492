#include "app/source_locations.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "base/url.h"
#include "engine/postgres/address.h"
#include "store/postgres/options.h"

namespace assay::app {
namespace {

std::string plain_host(const std::string& host) {
  if (is_one_of(host, {"127.0.0.1", "::1", "[::1]"})) return "localhost";
  // PostgreSQL takes the folder of a socket for a host.
  return host.starts_with('/') ? host : to_lower(host);
}

}  // namespace

std::string location_of(const engine::remote::Endpoint& endpoint) {
  return fmt::format("clickhouse://{}:{}{}/{}", plain_host(endpoint.server.host),
                     endpoint.server.port, endpoint.path == "/" ? "" : endpoint.path,
                     endpoint.database.empty() ? "default" : endpoint.database);
}

std::string location_of_postgres(const std::string& url) {
  auto options = store::postgres::options_in_force(engine::postgres::Address(url).text());
  std::string location = fmt::format(
      "postgres://{}:{}/{}", plain_host(options[options["host"].empty() ? "hostaddr" : "host"]),
      options["port"], options[options["dbname"].empty() ? "user" : "dbname"]);
  if (!options["service"].empty()) location += " service=" + options["service"];
  // It decides which table a name means.
  const std::string& switches = options["options"];
  if (const std::size_t at = switches.find("search_path"); at != std::string::npos)
    location += " " + switches.substr(at, switches.find(" -", at) - at);
  return location;
}

// Links are not followed: one that is pointed at each day's export names one source.
std::vector<std::string> locations_of(const std::vector<fs::path>& data) {
  std::set<std::string> paths;
  for (const fs::path& path : data)
    paths.insert((fs::absolute(path) / "").lexically_normal().parent_path());
  return {paths.begin(), paths.end()};
}

}  // namespace assay::app
