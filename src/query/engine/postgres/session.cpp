#include "query/engine/postgres/session.h"

#include <fmt/core.h>

#include <cmath>

#include "base/routing.h"
#include "base/text.h"
#include "query/sql/postgres/quoting.h"

namespace assay::engine::postgres {

Session::Session(const Address& address, const CallContext& context)
    : address_(address.text()), connection_(address, context) {
  const std::vector<std::string> facts = connection_
                                             .ask(R"sql(
      SELECT pg_catalog.current_setting('search_path'), pg_catalog.current_schema(),
        (EXTRACT(epoch FROM pg_catalog.current_setting('statement_timeout')::interval) * 1000)::bigint,
        pg_catalog.scale(0::money::numeric),
        pg_catalog.current_setting('server_version_num')::int >= 140000 AND pg_catalog.version() LIKE '%linux%',
        pg_catalog.pg_backend_pid())sql",
                                                  {}, context)
                                             .at(0);
  search_path_ = facts.at(0);
  schema_ = facts.at(1);
  statement_milliseconds_ = parse_number<std::int64_t>(facts.at(2)).value_or(0);
  money_scale_ = parse_number<int>(facts.at(3)).value_or(money_scale_);
  can_watch_client_ = facts.at(4) == "t";

  // A pooler answers for many servers' processes, so it gives its clients an id of its own.
  if (parse_number<int>(facts.at(5)) != connection_.process_id()) return;
  lasting_time_limit_ = time_limit(context);
  connection_.ask(settings_sql(/*is_local=*/false),
                  std::array{search_path_.c_str(), lasting_time_limit_.c_str()}, context);
}

// It ends the query if assay dies first. The account's own limit is never raised.
std::string Session::time_limit(const CallContext& context) const {
  constexpr double kLongest = 2e9;
  const double own =
      statement_milliseconds_ > 0 ? static_cast<double>(statement_milliseconds_) : kLongest;
  return std::to_string(
      std::llround(std::min((std::ceil(context.seconds_left()) + 2) * 1000, own)));
}

std::string Session::settings_sql(bool is_local) const {
  std::string sql;
  const auto set = [&](std::string_view name, std::string_view value) {
    sql += fmt::format("{} pg_catalog.set_config('{}', {}, {})", sql.empty() ? "SELECT" : ",", name,
                       value, is_local);
  };
  set("search_path", "$1");
  set("statement_timeout", "$2");
  set("standard_conforming_strings", "'on'");
  set("DateStyle", "'ISO'");
  set("IntervalStyle", "'iso_8601'");
  set("extra_float_digits", "'3'");
  set("bytea_output", "'hex'");
  if (can_watch_client_) set("client_connection_check_interval", "'500'");
  return sql;
}

int Session::queue_start(const Query& query, const std::map<std::string, std::string>& settings,
                         const CallContext& context) {
  const std::string role = role_in_database(context);
  // To PostgreSQL this name, even in quotes, means the account itself.
  if (role == "none") throw Error(ErrorCode::kNotAllowed, "No database role can be named none.");
  connection_.queue("BEGIN READ ONLY");
  int queued = 1;
  for (const auto& [name, value] : settings) {
    connection_.queue("SELECT pg_catalog.set_config($1, $2, true)",
                      std::array{name.c_str(), value.c_str()});
    ++queued;
  }
  if (!role.empty()) {
    // It ends with the transaction, so the connection's next user cannot inherit it.
    connection_.queue("SET LOCAL ROLE " + sql::postgres::quote_name(role));
    ++queued;
  }
  const std::string limit = time_limit(context);
  // Another role may have another first schema.
  const bool keeps_path = query.database.empty() || (role.empty() && query.database == schema_);
  if (keeps_path && limit == lasting_time_limit_) return queued;

  // The account's own path stays behind it, since an extension's operators are found by that.
  std::string path = search_path_;
  if (!keeps_path)
    path = sql::postgres::quote_name(query.database) + (trim(path).empty() ? "" : ", " + path);
  connection_.queue(settings_sql(/*is_local=*/true), std::array{path.c_str(), limit.c_str()});
  return queued + 1;
}

}  // namespace assay::engine::postgres
