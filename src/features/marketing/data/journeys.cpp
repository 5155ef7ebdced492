#include "features/marketing/data/journeys.h"

#include <fmt/core.h>

#include "query/sql/text/sql_text.h"

namespace assay::marketing {
namespace {

double number_of(const json::Value& cell) {
  return warehouse::number_in(cell).value_or(Decimal()).to_double().value_or(0);
}

// Whether the column has no time of day. A number or a text would be read as some other time.
bool is_plain_date(const warehouse::ResultTable& rows, const char* column) {
  const std::string type =
      to_lower(rows.receipt().columns.at(rows.find_column(column).value_or(0)).type);
  const auto has = [&](const char* word) { return type.find(word) != std::string::npos; };
  if (!has("date") && !has("timestamp"))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} is of the type {}, and must be a date or a timestamp.", column,
                            abbreviate(type)),
                "Convert it in the SQL.");
  return !has("time");
}

class Tallying final : public engine::RowSink {
 public:
  explicit Tallying(Tally& tally) : tally_(tally) {}

  void begin(std::vector<engine::Column> /*columns*/) override {}
  void warn(std::string warning) override { warnings.push_back(std::move(warning)); }

  bool row(std::span<engine::Cell> cells) override {
    enum Column : std::uint8_t {
      kBefore,
      kChannel,
      kIsLast,
      kConverts,
      kSet,
      kCount,
      kValue,
      kShares,
      kSimultaneous = 11,
      kTies
    };
    const auto number = [&](std::size_t at) {
      return parse_number<double>(cells[at].text()).value_or(0);
    };
    const auto before = static_cast<std::size_t>(number(kBefore));
    const auto channel = static_cast<std::size_t>(number(kChannel));
    const bool converts = number(kConverts) > 0;
    const bool is_last = number(kIsLast) > 0;
    const double count = number(kCount);
    if (channel == 0)
      throw Error(ErrorCode::kUnavailable, "The touches gained a channel while they were read.",
                  "Call again.");
    Tally::Channel& own = tally_.channels.at(channel - 1);
    own.touches += count;
    tally_.ties += number(kTies);
    tally_.transitions.add(before, channel, count);
    if (is_last) {
      tally_.transitions.add(channel, tally_.transitions.end(converts), count);
      for (Outcomes* outcomes :
           {&tally_.all, &tally_.by_set[static_cast<std::uint32_t>(number(kSet))]}) {
        outcomes->journeys += count;
        outcomes->conversions += converts ? count : 0;
        outcomes->value += number(kValue);
      }
    }
    if (!converts) return true;
    const std::array is_whole = {before == Transitions::kStart, is_last};
    for (std::size_t rule = 0; rule < is_whole.size(); ++rule) {
      own.conversions.at(rule) += is_whole.at(rule) ? count : 0;
      own.value.at(rule) += is_whole.at(rule) ? number(kValue) : 0;
      own.conversions.at(rule + 2) += number(kShares + (2 * rule));
      own.value.at(rule + 2) += number(kShares + (2 * rule) + 1);
    }
    tally_.value += is_last ? number(kValue) : 0;
    tally_.simultaneous += is_last ? number(kSimultaneous) : 0;
    return true;
  }

  std::vector<std::string> warnings;

 private:
  Tally& tally_;
};

}  // namespace

warehouse::QueryRequest Journeys::request_for(std::string sql) const {
  return {.sql = std::move(sql),
          .source = source_,
          .database = database_,
          .lifts_row_ceiling = true,
          .defers_receipt = true};
}

std::string Journeys::converted_at() const {
  return dialect_->as_unix_seconds("converted_at") + (converts_at_day_end_ ? " + 86399.999" : "");
}

Journeys::Journeys(const warehouse::QueryRequest& touches,
                   const warehouse::QueryRequest& conversions, warehouse::QuerySession& session)
    : session_(session) {
  std::vector<bool> are_dates;
  const auto prepare = [&](const char* argument, const warehouse::QueryRequest& given,
                           std::initializer_list<const char*> needed) {
    const warehouse::QueryRequest admitted = session.admit(given).request();
    if (!source_.empty() && source_ != admitted.source)
      throw Error(ErrorCode::kInvalidArgument,
                  "The touches and the conversions are in different sources.",
                  "Copy one with create_scratch_table.");
    source_ = admitted.source;
    database_ = admitted.database;
    dialect_ = &session.warehouse().source(source_).engine->dialect();
    std::string sql(sql::SqlText(given.sql, *dialect_).statement());
    const warehouse::ResultTable head =
        session.run(request_for(fmt::format("SELECT * FROM ({}) AS given LIMIT 0", sql)), 1);
    const std::vector<std::string>& names = head.names();
    for (const char* column : needed) {
      if (!contains(names, column))
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("{} gives no column {}.", argument, column),
                    "Name one so with AS. It has " + abbreviate(join(names, ", "), 300) + ".");
    }
    are_dates.push_back(is_plain_date(head, std::data(needed)[1]));
    conversions_.has_value = contains(names, "value");
    return sql;
  };
  touches_sql_ = prepare("touches_sql", touches, {"user_id", "touched_at", "channel"});
  conversions_sql_ = prepare("conversions_sql", conversions, {"user_id", "converted_at"});

  converts_at_day_end_ = are_dates[1] && !are_dates[0];
  if (converts_at_day_end_)
    warnings_.emplace_back(
        "converted_at has no time of day, so all of that day's touches count as before it.");
  const auto run_long = [&](std::string sql, std::size_t rows) {
    return session.run(session.admit(request_for(std::move(sql)))
                           .under(session.warehouse().timed_for_background(session.context())),
                       rows);
  };
  const warehouse::ResultTable named =
      run_long(fmt::format("SELECT name, count(*) AS n FROM (SELECT CASE WHEN user_id IS NOT NULL "
                           "AND touched_at IS NOT NULL AND channel IS NOT NULL THEN {} END AS name "
                           "FROM ({}) AS given) AS named GROUP BY name",
                           dialect_->as_text("channel"), touches_sql_),
               kMaxChannels + 2);
  for (std::size_t row = 0; row < named.size(); ++row) {
    if (named.cell(row, 0).is_null())
      warnings_.push_back(
          fmt::format("{:.0f} touches lack a user, a time or a channel, and are left out.",
                      number_of(named.cell(row, 1))));
    else
      channels_.push_back(warehouse::label_of(named.cell(row, 0)));
  }
  if (channels_.size() > kMaxChannels)
    throw Error(ErrorCode::kTooLarge, fmt::format("There are more than {} channels.", kMaxChannels),
                "Group the small ones in touches_sql.");
  if (channels_.empty())
    throw Error(ErrorCode::kInvalidArgument, "touches_sql gives no touch with a channel.",
                "Check its filters.");
  std::ranges::sort(channels_);

  const warehouse::ResultTable totals =
      run_long(fmt::format("SELECT count(*) AS n, sum({0}) AS worth, min({1}) AS first, max({1}) "
                           "AS last FROM ({2}) AS given",
                           conversions_.has_value ? "value" : "0",
                           dialect_->as_unix_seconds("converted_at"), conversions_sql_),
               1);
  conversions_ = {number_of(totals.cell(0, 0)), number_of(totals.cell(0, 1)),
                  conversions_.has_value, number_of(totals.cell(0, 2)),
                  number_of(totals.cell(0, 3))};
}

std::string Journeys::statement(std::int64_t lookback_days, double half_life_days) const {
  std::string codes;
  std::string bits;
  for (std::size_t at = 1; at <= channels_.size(); ++at) {
    codes += fmt::format(" WHEN {{channel_{0}:String}} THEN {0}", at);
    if (channels_.size() <= kMaxShapleyChannels)
      bits += fmt::format(" WHEN {} THEN {}", at, 1U << (at - 1));
  }
  const std::string events = fmt::format(
      "SELECT {0} AS who, {1} AS moment, 0 AS kind, CASE {2}{3} ELSE 0 END AS code, CAST(0 AS "
      "double precision) AS worth "
      "FROM ({4}) AS touches WHERE user_id IS NOT NULL AND touched_at IS NOT NULL AND channel IS "
      "NOT NULL UNION ALL "
      "SELECT {0}, {5}, 1, 0, CAST({6} AS double precision) FROM ({7}) AS conversions WHERE "
      "user_id IS NOT NULL AND converted_at IS NOT NULL",
      dialect_->as_text("user_id"), dialect_->as_unix_seconds("touched_at"),
      dialect_->as_text("channel"), codes, touches_sql_, converted_at(),
      conversions_.has_value ? "COALESCE(value, 0)" : "0", conversions_sql_);
  const std::string numbered = fmt::format(
      "SELECT who, moment, kind, code, worth, sum(kind) OVER (PARTITION BY who ORDER BY moment, "
      "kind, worth "
      "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - kind AS journey FROM ({}) AS events",
      events);
  const std::string ended = fmt::format(
      "SELECT who, journey, kind, code, max(moment) OVER own - moment AS age, max(kind) OVER own "
      "AS converts, sum(worth) OVER own AS prize "
      "FROM ({}) AS numbered WINDOW own AS (PARTITION BY who, journey)",
      numbered);
  // PostgreSQL fails on a power that is too small for a double.
  const std::string weight =
      fmt::format("power(0.5, least(age / {:.1f}, 900))", half_life_days * 86400);
  const std::string placed = fmt::format(
      "SELECT code, converts, prize, age, {0} AS weight, row_number() OVER steps AS place, "
      "COALESCE(max(code) OVER (steps ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING), 0) AS prior, "
      "max(age) OVER (steps ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING) AS prior_age, "
      "count(*) OVER whole AS size, sum({0}) OVER whole AS weights, {1} AS members FROM ({2}) AS "
      "ended WHERE kind = 0 AND age <= {3} "
      "WINDOW steps AS (PARTITION BY who, journey ORDER BY age DESC, {4}), "
      "whole AS (PARTITION BY who, journey ORDER BY age DESC, {4} ROWS BETWEEN UNBOUNDED PRECEDING "
      "AND UNBOUNDED FOLLOWING)",
      weight,
      bits.empty() ? "0"
                   : dialect_->bit_or(fmt::format("CASE code{} ELSE 0 END", bits)) + " OVER whole",
      ended, lookback_days * 86400, dialect_->hash("who", "code"));
  return fmt::format(
      "SELECT prior, code, is_last, converts, own_set, count(*) AS touches, sum(prize) AS prizes, "
      "sum(even) AS linear, "
      "sum(even * prize) AS linear_value, sum(fading) AS decay, sum(fading * prize) AS "
      "decay_value, "
      "sum(CASE WHEN age = 0 THEN 1 ELSE 0 END) AS simultaneous, sum(CASE WHEN prior > 0 AND prior "
      "<> code AND prior_age = age THEN 1 ELSE 0 END) AS ties FROM ("
      "SELECT prior, prior_age, code, converts, prize, age, CASE WHEN place = size THEN 1 ELSE 0 "
      "END AS is_last, "
      "CASE WHEN place = size THEN members ELSE 0 END AS own_set, CAST(1 AS double precision) / "
      "size AS even, weight / weights AS fading "
      "FROM ({}) AS placed) AS shared GROUP BY prior, code, is_last, converts, own_set",
      placed);
}

Tally Journeys::tally(std::int64_t lookback_days, double half_life_days,
                      warehouse::Receipt& origin) const {
  warehouse::QueryRequest request = request_for(statement(lookback_days, half_life_days));
  for (std::size_t at = 0; at < channels_.size(); ++at)
    request.params[fmt::format("channel_{}", at + 1)] = channels_[at];
  const warehouse::Admitted query =
      session_.admit(request).under(session_.warehouse().timed_for_background(session_.context()));
  Tally tally(channels_.size());
  Tallying sink(tally);
  warehouse::Warehouse::stream(query, sink);
  origin = {.sql = request.sql,
            .params = request.params,
            .source = source_,
            .database = database_,
            .tables = query.tables(),
            .warnings = std::move(sink.warnings),
            .origins = query.origins()};
  return tally;
}

}  // namespace assay::marketing
