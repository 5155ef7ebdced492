#include "query/engine/postgres/zone_names.h"

namespace assay::engine::postgres {
namespace {

// The clocks are compared once a week, and around each change of the server's own: at each quarter
// of an hour, and a second before it.
constexpr const char* kSameZone = R"sql(
  WITH days AS MATERIALIZED (
    SELECT n, pg_catalog.to_timestamp(n * 86400.0) AS day FROM pg_catalog.generate_series(-25567, 25567) AS n),
  moments AS MATERIALIZED (
    SELECT day AS moment FROM days WHERE n % 7 = 0
    UNION ALL
    SELECT day + (quarter * 900 - early) * interval '1 second'
    FROM days, pg_catalog.generate_series(0, 96) AS quarter, pg_catalog.generate_series(0, 1) AS early
    WHERE (day + interval '24 hours')::timestamp - day::timestamp <> interval '24 hours')
  SELECT name FROM (
    SELECT name FROM pg_catalog.pg_timezone_names
    WHERE name ~ '^[A-Z].*/' AND pg_catalog.timezone(name, pg_catalog.now()) = LOCALTIMESTAMP
    ORDER BY name <> 'Etc/UTC', name OFFSET 0) AS named
  WHERE NOT EXISTS (SELECT FROM moments WHERE pg_catalog.timezone(name, moment) <> moment::timestamp OFFSET 0)
  LIMIT 1)sql";

}  // namespace

std::string ZoneNames::of(Connection& connection, const CallContext& context) {
  std::string zone = connection.reported("TimeZone");
  // PostgreSQL writes names and rules with a capital first.
  if (zone.empty() || zone.front() < 'a') return zone;
  return names_.get(zone, [&] {
    const auto rows = connection.ask(kSameZone, {}, context);
    return rows.empty() ? zone : rows.front().at(0);
  });
}

}  // namespace assay::engine::postgres
