#include "query/engine/embedded/table_plan.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "query/files/column_plan.h"
#include "query/files/parquet_zones.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using sql::clickhouse::Cursor;
using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;
using Ask = std::function<TextRows(const std::string&)>;

// The days that Date32 holds, and 1970-01-01 as a Modified Julian Day.
constexpr double kFirstDay = -25'567;
constexpr double kLastDay = 120'529;
constexpr int kEpochJulianDay = 40'587;

// What the footer says of a column. The numbers are 0 when it has no statistics.
struct Footer {
  double least = 0;
  double most = 0;
  bool is_time_of_day = false;
};

std::map<std::string, Footer> read_footer(const std::string& path, const Ask& ask) {
  const std::string source = fmt::format("file({}, ParquetMetadata)", quote_string(path));
  const auto number = [](const std::string& text) {
    return parse_number<double>(text).value_or(0);
  };
  std::map<std::string, Footer> footers;
  const TextRows kinds =
      ask("SELECT c.path, c.logical_type FROM " + source + " ARRAY JOIN columns AS c");
  for (const auto& row : kinds.rows())
    footers[row.at(0)].is_time_of_day = row.at(1).starts_with("Time(");
  const TextRows ranges =
      ask("SELECT c.path, min(toFloat64OrNull(c.statistics.min)), "
          "max(toFloat64OrNull(c.statistics.max)) FROM "
          "(SELECT arrayJoin(arrayJoin(row_groups).columns) AS c FROM " +
          source + ") GROUP BY c.path");
  for (const auto& row : ranges.rows()) {
    Footer& footer = footers[row.at(0)];
    footer.least = number(row.at(1));
    footer.most = number(row.at(2));
  }
  return footers;
}

// A Parquet timestamp that names no zone is a clock's reading, and must not come back as UTC.
std::string mark_zoneless(std::string_view type) {
  const auto tokens = sql::clickhouse::tokenize(type);
  std::string marked;
  for (Cursor cursor(tokens); !cursor.at_end(); cursor.take()) {
    if (!cursor.peek().is("DateTime64") || !cursor.peek(1).is("(") || !cursor.peek(3).is(")"))
      continue;
    const auto* const closer = cursor.peek(3).text.begin();
    marked.append(type.begin(), closer).append(", " + quote_string(files::kNoTimeZone));
    type = {closer, type.end()};
  }
  return marked.append(type);
}

void add_parquet_column(TablePlan& plan, const std::string& name, std::string type,
                        const Footer& footer) {
  const std::string quoted = quote_name(name);
  std::string_view kind = type;
  if (consume(kind, "Nullable(")) kind.remove_suffix(1);
  if (kind == "Date32" && (footer.least < kFirstDay || footer.most > kLastDay)) {
    plan.replacements.push_back(
        fmt::format("fromModifiedJulianDay(toInt32({0} + {1})) AS {0}", quoted, kEpochJulianDay));
    plan.warnings.push_back(
        fmt::format("Column {} is text, as YYYY-MM-DD: it has dates outside the engine's range of "
                    "1900 to 2299.",
                    name));
    type = "Nullable(Int32)";
  } else if (footer.is_time_of_day && kind.starts_with("DateTime64")) {
    plan.replacements.push_back(fmt::format(
        "replaceRegexpOne(substring(toString({0}), 12), '[.]?0*$', '') AS {0}", quoted));
    plan.notes.push_back(fmt::format("Column {} holds times of day, as text.", name));
  } else if (kind.starts_with("Tuple(") || kind.starts_with("Array(") || kind.starts_with("Map(")) {
    plan.notes.push_back(
        fmt::format("Column {} is never NULL: a missing value reads as an empty one.", name));
  }
  plan.columns.push_back(quoted + " " + mark_zoneless(type));
}

// Such as sales/year=2024/part-0.parquet.
bool is_partition(const fs::path& path) {
  return contains(path.parent_path().filename().string(), '=') ||
         path.filename().string().starts_with("part-");
}

}  // namespace

TablePlan plan_table(const TableFile& file, const Ask& ask) {
  TablePlan plan{.warnings = file.copy.warnings, .notes = file.copy.notes};
  for (const files::TableCopy::Column& column : file.copy.columns) {
    plan.columns.push_back(quote_name(column.name) + " " + column.type);
  }
  if (is_partition(file.source.path)) {
    plan.warnings.emplace_back(
        "It looks like one part of a larger data set. Each part is a table: combine them with "
        "UNION ALL.");
  }
  if (!file.is_parquet()) return plan;
  const TextRows described =
      ask(fmt::format("DESCRIBE TABLE file({}, Parquet)", quote_string(file.engine_path())));
  std::map<std::string, Footer> footers = read_footer(file.engine_path(), ask);
  if (footers.contains("")) plan.warnings.emplace_back("A column without a name is left out.");
  const auto [zones, types] = files::annotations_in(file.path);
  for (const auto& row : described.rows()) {
    const std::string& name = row.at(0);
    if (types.contains(name)) {
      plan.replacements.push_back(
          fmt::format("CAST({0}, {1}) AS {0}", quote_name(name), quote_string(types.at(name))));
    }
    add_parquet_column(plan, name,
                       zones.contains(name)
                           ? replace_all(row.at(1), "'UTC'", quote_string(zones.at(name)))
                           : row.at(1),
                       footers[name]);
  }
  return plan;
}

}  // namespace assay::engine::embedded
