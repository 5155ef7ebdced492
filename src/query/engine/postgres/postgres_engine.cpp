#include "query/engine/postgres/postgres_engine.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/ttl_cache.h"
#include "query/engine/postgres/catalog.h"
#include "query/engine/postgres/client.h"
#include "query/engine/postgres/dialect.h"
#include "query/engine/postgres/scan_estimator.h"

namespace assay::engine::postgres {
namespace {

constexpr double kAccountSeconds = 30;
constexpr int kOldestVersion = 13;

// A role's rights are the account's too, when it may become that role.
constexpr std::string_view kStatusSql = R"sql(
  WITH own AS (SELECT oid, rolsuper FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(oid, 'MEMBER'))
  SELECT pg_catalog.current_setting('server_version'), pg_catalog.current_setting('TimeZone'),
    NOT pg_catalog.pg_is_in_recovery() AND EXISTS (
      SELECT FROM own WHERE rolsuper
        OR pg_catalog.has_database_privilege(own.oid, pg_catalog.current_database(), 'CREATE')
        OR EXISTS (
          SELECT FROM pg_catalog.pg_namespace n
          WHERE n.nspname !~ '^(pg_|information_schema$)' AND (
            pg_catalog.has_schema_privilege(own.oid, n.oid, 'CREATE') OR EXISTS (
              SELECT FROM pg_catalog.pg_class c
              WHERE c.relnamespace = n.oid AND c.relkind IN ('r', 'p', 'v', 'f')
                AND (pg_catalog.has_table_privilege(own.oid, c.oid, 'DELETE, TRUNCATE')
                  OR pg_catalog.has_any_column_privilege(own.oid, c.oid, 'INSERT, UPDATE')))))))sql";

class PostgresEngine final : public Catalog {
 public:
  PostgresEngine(Address address, sql::Scope scope, std::size_t max_connections)
      : Catalog(std::move(scope)), client_(std::move(address), max_connections) {}

  std::string_view name() const override { return "PostgreSQL"; }
  const Dialect& dialect() const override { return postgres::dialect(); }

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    try {
      client_.run(query, sink, context);
    } catch (const UnknownColumn&) {
      throw;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNotFound) check_tables(query.tables, context);
      throw;
    }
  }

  std::optional<std::uint64_t> estimate_scan(const Query& query,
                                             const CallContext& context) override {
    return scans_.estimate(query, context);
  }

  std::string default_database(const CallContext& context) override {
    return schema_.get(context.database_role(), [&] {
      return scope().or_first(
          ask("SELECT COALESCE(pg_catalog.current_schema(), 'public')", {}, context).at(0).at(0));
    });
  }

  Status status(const CallContext& context) override {
    const std::vector<std::string> facts = ask(std::string(kStatusSql), {}, context).at(0);
    const bool can_write = facts.at(2) == "true";
    Status status{.facts = {{"address", client_.address().describe()},
                            {"version", facts.at(0)},
                            {"time_zone", facts.at(1)},
                            {"account_can_write", can_write}}};
    std::string_view version = facts.at(0);
    if (parse_number<int>(consume_digits(version)) < kOldestVersion) {
      status.problems.push_back(
          fmt::format("PostgreSQL {} is older than {}, the oldest that assay supports. Upgrade it.",
                      facts.at(0), kOldestVersion));
    }
    if (can_write) {
      status.warnings.emplace_back(
          "The account can write. assay sends only reads, in read-only transactions, but the "
          "database should refuse "
          "writes too: use a role that is granted only SELECT.");
    }
    return status;
  }

 private:
  Client client_;
  ScanEstimator scans_{*this};
  TtlCache<std::string> schema_{kAccountSeconds};
};

}  // namespace

std::unique_ptr<Engine> make_engine(Address address, sql::Scope scope,
                                    std::size_t max_connections) {
  return std::make_unique<PostgresEngine>(std::move(address), std::move(scope), max_connections);
}

}  // namespace assay::engine::postgres
