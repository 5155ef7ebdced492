#include "query/engine/remote/remote_engine.h"

#include <fmt/core.h>

#include "base/finally.h"
#include "base/log.h"
#include "base/routing.h"
#include "base/ttl_cache.h"
#include "query/engine/clickhouse/system_catalog.h"
#include "query/engine/final_setting.h"
#include "query/engine/remote/account.h"
#include "query/engine/remote/account_grants.h"
#include "query/engine/remote/scan_estimator.h"
#include "query/engine/zone_notice.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::remote {
namespace {

using sql::clickhouse::quote_string;

constexpr double kAccountSeconds = 30;
constexpr double kTableSeconds = 5;
// A server that is silent for this long over the account's settings is not at work on them.
constexpr double kSilenceSeconds = 0.25;
constexpr std::pair kOldestVersion{24, 8};

constexpr std::string_view kSkipsShards = "skip_unavailable_shards";
constexpr const char* kUnlock =
    "Change that setting in the account's profile, or give the account readonly=2, with which it "
    "still cannot write.";

bool is_too_old(std::string_view version) {
  const int year = parse_number<int>(consume_digits(version)).value_or(0);
  consume(version, ".");
  return std::pair(year, parse_number<int>(consume_digits(version)).value_or(0)) < kOldestVersion;
}

Error locked_to_cache() {
  return {ErrorCode::kNotAllowed,
          "The account is locked to use_query_cache=1, so a result can be out of date, or another "
          "role's, without any error.",
          kUnlock};
}

class RemoteEngine final : public clickhouse::SystemCatalog, public FinalSetting {
 public:
  explicit RemoteEngine(Options options)
      : SystemCatalog(options.scope),
        options_(std::move(options)),
        client_(options_.endpoint, options_.max_connections) {}

  std::string_view name() const override { return "ClickHouse"; }

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    run_with(query, /*is_final=*/false, sink, context);
  }

  std::optional<std::uint64_t> estimate_scan(const Query& query,
                                             const CallContext& context) override {
    if (!query.is_select) return std::nullopt;
    const bool can_stop =
        account(context)->can_limit_scan(query.max_scan_bytes) || may_see_progress(context);
    return scans_.estimate(query, can_stop, context);
  }

  bool can_set_final(const CallContext& context) override {
    return account(context)->can_have(std::string(kFinal.name), kFinal.value);
  }

  void run_as_final(const Query& query, RowSink& sink, const CallContext& context) override {
    run_with(query, /*is_final=*/true, sink, context);
  }

  std::string default_database(const CallContext& context) override {
    const std::string& given = options_.endpoint.database;
    return scope().or_first(given.empty() ? account(context)->database() : given);
  }

  Status status(const CallContext& context) override {
    account_.forget();
    const auto known = account(context);
    const bool can_write = !known->is_read_only() && has_write_grant(context);
    Status status{.facts = {{"address", options_.endpoint.describe()},
                            {"version", known->version()},
                            {"time_zone", known->time_zone()},
                            {"account_can_write", can_write}}};
    if (known->is_locked_to_cache() && !options_.endpoint.may_use_query_cache) {
      (options_.keeps_server_answers ? status.warnings : status.problems)
          .push_back(locked_to_cache().with_hint());
    }
    if (is_too_old(known->version())) {
      status.problems.push_back(fmt::format(
          "ClickHouse {} is older than {}.{}, the oldest that assay supports. Upgrade it.",
          known->version(), kOldestVersion.first, kOldestVersion.second));
    }
    for (const std::string& setting : known->cutters()) {
      (options_.keeps_server_answers || setting == kSkipsShards ? status.warnings : status.problems)
          .push_back(fmt::format("{} {}", known->hazard(setting, "partial"), kUnlock));
    }
    if (can_write && !options_.allows_writes) {
      status.warnings.emplace_back(
          "The account can write. assay sends only reads, but the database should refuse writes "
          "too: use an account with readonly=1 that is granted only SELECT.");
    }
    if (!may_read_processes("query_id, user, query", context)) {
      status.warnings.emplace_back(
          "The account cannot kill its own queries, so one that times out may run on. Run: GRANT "
          "SELECT(query_id, user, query) ON system.processes TO " +
          sql::clickhouse::quote_name(options_.endpoint.user));
    }
    const http::Server& server = options_.endpoint.server;
    if (server.is_secure && !server.tls.verifies)
      status.warnings.emplace_back("The server's TLS certificate is not checked.");
    return status;
  }

 private:
  std::shared_ptr<const Account> account(const CallContext& context, bool is_urgent = false) {
    return account_.get(context.database_role(), [&] {
      TextRows survey;
      const Query query{.sql = Account::survey_sql(), .is_urgent = is_urgent};
      const double seconds = context.seconds_left();
      const CallContext lasting = without_passing_settings(context);
      try {
        client_.run(query, {}, survey, lasting);
      } catch (const Silence&) {
        if (seconds < kSilenceSeconds) throw;
        throw not_answering(options_.endpoint.server);
      } catch (const Error& error) {
        // An account that caches by default refuses to read its settings that way.
        if (error.code() != ErrorCode::kQueryFailed) throw;
        try {
          client_.run(
              query,
              {{"enable_writes_to_query_cache", "0"}, {"enable_reads_from_query_cache", "0"}},
              survey, lasting);
        } catch (const SettingRefused&) {
          if (std::string_view(error.what()).find("query_cache") != std::string_view::npos)
            throw locked_to_cache();
          throw Error(error);
        }
      }
      auto known = std::make_shared<const Account>(survey.rows());
      if (!role_in_database(context).empty()) check_role_confines(*known, is_urgent, context);
      return known;
    });
  }

  // Refuses a caller who would get more than their database role allows.
  void check_role_confines(const Account& known, bool is_urgent, const CallContext& context) {
    // Older servers share one query cache between an account's roles.
    if (known.is_locked_to_cache()) throw locked_to_cache();
    const auto lines = [&](std::string sql) {
      TextRows answer;
      client_.run({.sql = std::move(sql), .is_urgent = is_urgent}, known.settings_for({}), answer,
                  context);
      std::vector<std::string> column;
      for (const auto& row : answer.rows()) column.push_back(row.at(0));
      return column;
    };
    const std::vector<std::string> own = lines("SHOW GRANTS");
    if (!readable_beyond_role(own, {}, scope().scratch)) return;
    std::vector<std::string> roles = lines("SELECT arrayJoin(enabledRoles())");
    for (std::string& role : roles) role = sql::clickhouse::quote_name(role);
    const auto excess =
        readable_beyond_role(own, lines("SHOW GRANTS FOR " + join(roles, ", ")), scope().scratch);
    if (!excess) return;
    // The caller may not know of that database, so only the log names it.
    log::warn(
        fmt::format("The ClickHouse account {} is granted {} directly, and the role {} is not.",
                    options_.endpoint.user, *excess, role_in_database(context)));
    throw Error(ErrorCode::kNotAllowed,
                "The source's account has grants of its own beyond those of your database role, "
                "and ClickHouse would let you use them.",
                "An admin must move them to a role: grant them to a new role, grant that role to "
                "the account, and REVOKE them from the account. assay's log names one.");
  }

  // Whether `catalog` has a row for one of the query's tables. Its SQL ends with a column's name.
  bool any_table(const Query& query, std::string_view catalog, const CallContext& context) {
    return std::ranges::any_of(query.tables, [&](const sql::TableName& table) {
      if (sql::is_catalog_database(table.database)) return false;
      const std::string sql =
          fmt::format("SELECT 1 FROM {} = {} AND database = {} LIMIT 1", catalog,
                      quote_string(table.table), quote_string(table.database));
      return facts_.get(sql + context.database_role(),
                        [&] { return !fetch({.sql = sql}, context).empty(); });
    });
  }

  // A view runs with the settings of the query that reads it, and was written for the server's.
  bool reads_view(const Query& query, const CallContext& context) {
    return any_table(query, "system.tables WHERE engine = 'View' AND name", context);
  }

  void check_fresh_result(const Account& known, const Query& query, RowSink& sink) const {
    if (!known.is_locked_to_cache() || options_.endpoint.may_use_query_cache) return;
    if (options_.keeps_server_answers) {
      sink.warn(locked_to_cache().what());
    } else if (query.is_select) {
      throw locked_to_cache();
    }
  }

  // Refuses a SELECT that the account's locked settings could cut short.
  void check_whole_result(const Account& known, const Query& query, RowSink& sink,
                          const CallContext& context) {
    for (const std::string& setting : known.cutters()) {
      if (options_.keeps_server_answers) {
        sink.warn(known.hazard(setting, "partial"));
      } else if (query.is_select &&
                 (setting != kSkipsShards ||
                  any_table(query,
                            "system.tables WHERE engine IN ('Distributed', 'View', 'Merge', "
                            "'MaterializedView', 'Buffer') AND name",
                            context))) {
        throw Error(ErrorCode::kNotAllowed, known.hazard(setting, "partial"), kUnlock);
      }
    }
  }

  // Behind a load balancer, a scratch table may be read on a replica that lacks its last rows.
  bool wants_latest_rows(const Account& known, const Query& query, const CallContext& context) {
    Query scratch;
    std::ranges::copy_if(query.tables, std::back_inserter(scratch.tables),
                         [&](const auto& table) { return table.database == scope().scratch; });
    if (scratch.tables.empty()) return false;
    const std::string setting(kLatestRows.name);
    if (query.is_select && !known.can_have(setting, kLatestRows.value) &&
        any_table(scratch, "system.tables WHERE match(engine, '^(Shared|Replicated)') AND name",
                  context)) {
      throw Error(ErrorCode::kNotAllowed,
                  known.hazard(setting, "without the last rows of a scratch table"), kUnlock);
    }
    return true;
  }

  void run_with(const Query& query, bool is_final, RowSink& sink, const CallContext& context) {
    try {
      try {
        run_once(query, is_final, sink, context);
      } catch (const SettingRefused&) {
        // The account has changed since it was surveyed. Nothing has run.
        account_.forget();
        run_once(query, is_final, sink, context);
      }
    } catch (const UnknownColumn&) {
      throw;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kUnavailable) account_.forget();
      if (error.code() == ErrorCode::kNotFound && !query.may_write) check_names(query, context);
      throw;
    }
  }

  void run_once(const Query& query, bool is_final, RowSink& sink, const CallContext& context) {
    const auto known = account(context, query.is_urgent);
    if (const std::string setting(kFinal.name); is_final && !known->can_have(setting, kFinal.value))
      throw Error(ErrorCode::kNotAllowed, known->hazard(setting, "wrong"), kUnlock);
    const bool is_callers = !query.database.empty();
    const bool has_choice = is_callers && !options_.keeps_server_answers;
    RequestedSettings requested{
        .may_write = query.may_write && options_.allows_writes,
        // Older servers share one cache between a user's roles.
        .may_use_query_cache = query.is_select && options_.endpoint.may_use_query_cache &&
                               context.database_role().empty(),
        .wants_standard_answers =
            has_choice && known->can_have("join_use_nulls", "1") && !reads_view(query, context),
        .wants_latest_rows = wants_latest_rows(*known, query, context),
        .wants_final = is_final,
        .seconds = context.seconds_left(),
        .memory_bytes = options_.memory_bytes};
    check_whole_result(*known, query, sink, context);
    check_fresh_result(*known, query, sink);
    ZoneNotice noticing(sink, query.has_client_times ? "UTC" : known->time_zone());
    if (query.max_scan_bytes == 0) {
      client_.run(query, known->settings_for(requested), noticing, context);
      return;
    }
    ScanWatch watch{.meter = ScanMeter(query), .may_ask = may_see_progress(context)};
    requested.scan_bytes = watch.meter.limit();
    const Settings settings = known->settings_for(requested);
    watch.has_setting = std::ranges::count(settings, kScanLimit, &Parameter::name) > 0;
    const Finally count([&] {
      if (!watch.is_final) note_estimate(query, watch.meter, context);
    });
    client_.run(query, settings, noticing, context, {}, &watch);
  }

  // For a statement of which the server has told only the start. `context` may have ended.
  void note_estimate(Query query, ScanMeter& meter, const CallContext& context) noexcept {
    if (!query.is_select || !query.scanned_bytes || meter.bytes() >= meter.limit()) return;
    // A call that has time left can wait for a busy server.
    const double seconds = std::clamp(context.seconds_left(), 1.0, 10.0);
    // With this limit, no table is too small for an estimate.
    query.max_scan_bytes = std::max<std::uint64_t>(meter.bytes(), 1);
    try {
      const auto estimate =
          estimate_scan(query, CallContext().on_behalf_of(context).with_timeout(seconds));
      meter.note(std::min(estimate.value_or(0), meter.limit()));
    } catch (const std::exception&) {
      log::warn("A query is charged for less than it may have read, as it has no estimate.");
    }
  }

  bool may_see_progress(const CallContext& context) {
    return sees_progress_.get(context.account_key(), [&] {
      return may_read_processes("query_id, user, query, read_bytes", context);
    });
  }

  bool has_write_grant(const CallContext& context) {
    const auto any_grant = [&](const char* statement) {
      return std::ranges::any_of(fetch({.sql = statement}, context),
                                 [](const auto& row) { return grants_writing(row.at(0)); });
    };
    try {
      return any_grant("SHOW GRANTS FINAL");
    } catch (const Error& error) {
      // Servers before 24.9 cannot add in what the account's roles grant.
      if (error.code() != ErrorCode::kInvalidSql) throw;
      return any_grant("SHOW GRANTS");
    }
  }

  bool may_read_processes(std::string_view columns, const CallContext& context) {
    try {
      fetch({.sql = fmt::format("SELECT {} FROM system.processes LIMIT 0", columns)}, context);
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotAllowed) throw;
      return false;
    }
  }

  Options options_;
  Client client_;
  TtlCache<std::shared_ptr<const Account>> account_{kAccountSeconds};
  TtlCache<bool> facts_{kTableSeconds};
  TtlCache<bool> sees_progress_{kAccountSeconds};
  ScanEstimator scans_{*this};
};

}  // namespace

std::function<void(const CallContext&)> make_waker(Engine& engine, const Endpoint& endpoint) {
  constexpr double kWakingSeconds = 150;
  // A service is idled only after some minutes without a query.
  constexpr double kAwakeSeconds = 60;
  const http::Server& server = endpoint.server;
  const std::string& name = server.tls.server_name.empty() ? server.host : server.tls.server_name;
  if (!to_lower(name).ends_with(".clickhouse.cloud")) return {};
  return [&engine,
          awake = std::make_shared<TtlCache<bool>>(kAwakeSeconds)](const CallContext& context) {
    awake->get({}, [&] {
      engine.fetch({.sql = "SELECT 1", .is_urgent = true}, context.with_timeout(kWakingSeconds));
      return true;
    });
  };
}

std::unique_ptr<Engine> make_engine(Options options) {
  return std::make_unique<RemoteEngine>(std::move(options));
}

}  // namespace assay::engine::remote
