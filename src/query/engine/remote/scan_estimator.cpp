#include "query/engine/remote/scan_estimator.h"

#include <fmt/core.h>

#include <ranges>

#include "base/text.h"
#include "query/engine/scan_meter.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::remote {
namespace {

using clickhouse::PlannedRead;

constexpr double kUsualGranuleRows = 8192;
constexpr double kUsualWidth = 8;

// Nothing for a type whose values differ in size.
std::optional<double> fixed_width(std::string_view type) {
  consume(type, "Nullable(");
  if (type.starts_with("LowCardinality(") || type.starts_with("Bool")) return 1;
  if (type.starts_with("DateTime64") || type.starts_with("Decimal")) return 8;
  if (type.starts_with("DateTime") || type.starts_with("Date32")) return 4;
  if (type.starts_with("Date")) return 2;
  if (type.starts_with("UUID")) return 16;
  for (const std::string_view kind : {"UInt", "Int", "Float", "Enum"}) {
    if (consume(type, kind)) return parse_number<double>(consume_digits(type)).value_or(64) / 8;
  }
  return std::nullopt;
}

// `columns` has each one's name, type and bytes. Only a MergeTree's wide parts tell those bytes, so
// a column that lacks them gets its type's width, or a share of what is left of `row_bytes`.
std::map<std::string, double> column_widths(std::span<const std::vector<std::string>> columns,
                                            double rows, double row_bytes) {
  std::map<std::string, double> widths;
  std::vector<std::string> unknown;
  for (const auto& column : columns) {
    const double listed = parse_number<double>(column.at(2)).value_or(0);
    if (const auto width = listed > 0 ? listed / rows : fixed_width(column.at(1))) {
      widths[column.at(0)] = *width;
      row_bytes -= *width;
    } else {
      unknown.push_back(column.at(0));
    }
  }
  for (const std::string& name : unknown)
    widths[name] = std::max(kUsualWidth, row_bytes / static_cast<double>(unknown.size()));
  return widths;
}

// The greatest count that is written in a call of numbers() or zeros().
double generated_rows(std::string_view sql) {
  double most = 0;
  const auto tokens = sql::clickhouse::tokenize(sql);
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    if (!cursor.take().is_any({"numbers", "numbers_mt", "zeros", "zeros_mt"}) ||
        cursor.take().text != "(")
      continue;
    std::string_view count = cursor.take().text;
    std::string_view next = cursor.take().text;
    if (next == ",") {
      count = cursor.take().text;
      next = cursor.take().text;
    }
    // The first number of an expression says nothing of its value.
    if (next == ")") most = std::max(most, parse_number<double>(count).value_or(0));
  }
  return most;
}

// `rows` are all that its indexes leave.
double read_bytes(const PlannedRead& read, double rows, const std::map<std::string, double>& widths,
                  bool can_stop) {
  if (can_stop && read.is_filtered && read.may_end_early()) return 0;
  if (!read.is_filtered) rows = std::min(rows, read.wanted_rows);
  std::map<std::string, double> used;
  const auto use = [&](const std::vector<PlannedRead::Column>& columns) {
    for (const auto& [name, type] : columns) {
      const auto known = widths.find(name);
      used[name] = known == widths.end() ? fixed_width(type).value_or(kUsualWidth) : known->second;
    }
  };
  use(read.first_columns);
  // The other columns are read only where the first condition holds.
  if (can_stop && !used.empty()) return rows * std::ranges::min(std::views::values(used));
  use(read.columns);
  double width = 0;
  for (const auto& column : used) width += column.second;
  return rows * width;
}

}  // namespace

// `name` is as a plan writes it, with no quotes.
std::shared_ptr<const ScanEstimator::Table> ScanEstimator::table(const std::string& name,
                                                                 const CallContext& context) {
  using sql::clickhouse::quote_string;
  return tables_.get(quote_string(name) + context.account_key(), [&] {
    const std::size_t dot = name.find('.');
    const auto is_named = [&](std::string_view column) {
      return fmt::format("database = {} AND {} = {}", quote_string(name.substr(0, dot)), column,
                         quote_string(name.substr(dot + 1)));
    };
    const auto facts = engine_.fetch(
        {.sql = "SELECT engine, total_rows, coalesce(total_bytes_uncompressed, total_bytes) FROM "
                "system.tables WHERE " +
                is_named("name")},
        context);
    Table found;
    if (!facts.empty()) {
      found = {facts[0].at(0), parse_number<double>(facts[0].at(1)),
               parse_number<double>(facts[0].at(2)).value_or(0)};
    }
    if (const double rows = found.rows.value_or(0); rows > 0) {
      found.widths = column_widths(
          engine_.fetch({.sql = "SELECT name, type, data_uncompressed_bytes FROM system.columns "
                                "WHERE " +
                                is_named("table")},
                        context),
          rows, found.bytes / rows);
    }
    return std::make_shared<const Table>(std::move(found));
  });
}

bool ScanEstimator::reads_small_tables(const Query& query, const CallContext& context) {
  double bytes = 0;
  for (const sql::TableName& name : query.tables) {
    if (sql::is_catalog_database(name.database)) continue;
    const auto known = table(name.database + '.' + name.table, context);
    if (!known->rows) return false;
    for (const auto& column : known->widths) bytes += *known->rows * column.second;
  }
  return is_far_below_limit(bytes + (kUsualWidth * generated_rows(query.sql)), query);
}

// Only a MergeTree's step names its table. Another is taken for the smallest table that fits it.
std::shared_ptr<const ScanEstimator::Table> ScanEstimator::table_of(const PlannedRead& read,
                                                                    const Query& query,
                                                                    const CallContext& context) {
  if (read.step == "ReadFromMergeTree") return table(read.table, context);
  auto smallest = std::make_shared<const Table>();
  for (const sql::TableName& name : query.tables) {
    const auto known = table(name.database + '.' + name.table, context);
    const auto has = [&](const PlannedRead::Column& each) {
      return known->widths.contains(each.name);
    };
    if (known->rows && !known->engine.ends_with("MergeTree") &&
        std::ranges::all_of(read.columns, has) && (!smallest->rows || known->rows < smallest->rows))
      smallest = known;
  }
  return smallest;
}

std::optional<double> ScanEstimator::planned_bytes(const Query& query, bool can_stop,
                                                   const CallContext& context) {
  const auto plan = clickhouse::plan_reads(engine_, query, context);
  if (!plan) return std::nullopt;
  double bytes = 0;
  for (const PlannedRead& read : plan->reads) {
    if (read.step.starts_with("ReadFromSystem")) {
      // A filter on the numbers can spare making them.
      if (read.step != "ReadFromSystemOneBlock" && !(can_stop && read.is_filtered))
        bytes += read_bytes(read, generated_rows(query.sql), {}, can_stop);
      continue;
    }
    const auto known = table_of(read, query, context);
    double rows = known->rows.value_or(0);
    if (read.step == "ReadFromMergeTree") {
      // The catalog shows no projection, nor a table that only a view may read.
      rows = known->rows && read.all_granules > 0 ? rows * read.granules / read.all_granules
                                                  : read.granules * kUsualGranuleRows;
    } else if (read.is_only_counted && !read.is_filtered) {
      continue;
    }
    bytes += read_bytes(read, rows, known->widths, can_stop);
  }
  return bytes;
}

std::optional<std::uint64_t> ScanEstimator::estimate(const Query& query, bool can_stop,
                                                     const CallContext& context) {
  if (reads_small_tables(query, context)) return std::nullopt;
  const auto subqueries =
      clickhouse::value_subqueries(query.sql).value_or(std::vector<std::string>());
  // Making the plan would run them once more.
  if (can_stop && !subqueries.empty()) return std::nullopt;
  double bytes = 0;
  Query part = query;
  for (const std::string& subquery : subqueries) {
    part.sql = subquery;
    bytes += planned_bytes(part, can_stop, context).value_or(0);
    if (whole_bytes(bytes) > query.max_scan_bytes) return whole_bytes(bytes);
  }
  const auto whole = planned_bytes(query, can_stop, context);
  return whole ? std::optional(whole_bytes(bytes + *whole)) : std::nullopt;
}

}  // namespace assay::engine::remote
