#include "query/engine/embedded/parquet_plan.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/binary.h"
#include "base/finally.h"
#include "base/hash.h"
#include "base/text.h"
#include "query/files/parquet/parquet_nulls.h"
#include "query/files/parquet/parquet_zones.h"
#include "query/files/values/column_plan.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using sql::clickhouse::Cursor;
using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;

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

void add_parquet_column(ParquetPlan& plan, const std::string& name, std::string type,
                        const Footer& footer) {
  const std::string quoted = quote_name(name);
  std::string_view kind = type;
  if (consume(kind, "Nullable(")) kind.remove_suffix(1);
  std::string explanation;
  if (kind == "Date32" && (footer.least < kFirstDay || footer.most > kLastDay)) {
    plan.replacements.push_back(
        fmt::format("fromModifiedJulianDay(toInt32({0} + {1})) AS {0}", quoted, kEpochJulianDay));
    explanation = plan.warnings.emplace_back(
        fmt::format("Column {} is text, as YYYY-MM-DD: it has dates outside the engine's range of "
                    "1900 to 2299.",
                    name));
    type = "Nullable(Int32)";
  } else if (footer.is_time_of_day && kind.starts_with("DateTime64")) {
    plan.replacements.push_back(fmt::format(
        "replaceRegexpOne(substring(toString({0}), 12), '[.]?0*$', '') AS {0}", quoted));
    explanation =
        plan.notes.emplace_back(fmt::format("Column {} holds times of day, as text.", name));
  }
  plan.columns.push_back({name, mark_zoneless(type), std::move(explanation)});
}

// Writes the rows in which `column` is NULL as RowBinary: the file's place in `input`, from 1, and
// the row's number. Returns whether there are any.
bool write_null_rows(const ParquetInput& input, const std::string& column, const fs::path& target,
                     files::NullRowFinder& finder) {
  constexpr std::size_t kBufferBytes = 1 << 20;
  const Descriptor output = open_file(target, O_WRONLY | O_CREAT | O_EXCL);
  std::string rows;
  std::uint32_t place = 0;
  const auto add = [&](std::int64_t row) {
    if (rows.size() > kBufferBytes)
      write_all(output.get(), std::exchange(rows, {}), target.string());
    append_fixed(rows, place);
    append_fixed(rows, row);
  };
  for (const ParquetInput::File& each : input.files) {
    ++place;
    const files::ParquetFile file(each.path);
    const auto found = std::ranges::find(file.columns(), column, &files::ParquetFile::Column::name);
    if (found != file.columns().end() && found->is_optional) finder.find(file, *found, add);
  }
  write_all(output.get(), rows, target.string());
  return !rows.empty();
}

// ClickHouse gives a list, a map or a struct no NULL. A view puts NULL back, by the rows' numbers.
void restore_nulls(ParquetPlan& plan, const std::string& column, const ParquetInput& input,
                   files::NullRowFinder& finder, const Ask& ask) {
  const std::string id = random_id("nulls_");
  const ParquetInput::File& first = input.files.front();
  const fs::path list = first.path.parent_path() / id;
  const Finally tidying([&] { unlink(list.c_str()); });
  try {
    if (!write_null_rows(input, column, list, finder)) return;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnavailable) throw;
    plan.warnings.push_back(fmt::format(
        "Column {} may hold NULLs, which read as empty values. assay cannot find them, since {}.",
        column, error.what()));
    plan.hidden_nulls.push_back({column, false, plan.warnings.back()});
    return;
  }
  std::vector<std::string> names;
  names.reserve(input.files.size());
  for (const ParquetInput::File& each : input.files)
    names.push_back(quote_string(each.path.filename().string()));
  const std::string& table = plan.helper_tables.emplace_back("_assay." + id);
  ask("CREATE DATABASE IF NOT EXISTS _assay ENGINE = Atomic");
  ask(fmt::format(
      "CREATE TABLE {} ENGINE = Log AS SELECT arrayMap(name -> sipHash64(name), [{}])[place] AS "
      "file, row FROM file({}, RowBinary, 'place UInt32, row Int64')",
      table, join(names, ", "),
      quote_string(fs::path(first.engine_path).replace_filename(id).string())));
  plan.replacements.push_back(
      fmt::format("if((sipHash64(basename(_path)), _row_number) IN {0}, NULL, {1}) AS {1}", table,
                  quote_name(column)));
}

// Only a whole column's NULLs can be put back by the numbers of rows.
void find_inner_nulls(ParquetPlan& plan, const files::ParquetFile& layout,
                      const ParquetInput& input) {
  files::NullRowFinder finder;
  for (const files::ParquetFile::Inner& group : layout.inner_groups()) {
    const auto may_have_nulls = [&](const ParquetInput::File& each) {
      try {
        return finder.has_nulls(files::ParquetFile(each.path), group);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kUnavailable) throw;
        return true;
      }
    };
    if (!std::ranges::any_of(input.files, may_have_nulls)) continue;
    plan.notes.push_back(
        fmt::format("Inside the column {}, {}{} can be NULL, which the engine reads as an empty "
                    "list or struct.",
                    group.column, group.is_item ? "an item of " : "", group.field));
    plan.hidden_nulls.push_back({group.field, group.is_item, plan.notes.back()});
  }
}

bool holds_null(std::string_view type) {
  return type.starts_with("Nullable(") || type.starts_with("LowCardinality(Nullable(") ||
         type == "Geometry";
}

}  // namespace

ParquetPlan plan_parquet(const ParquetInput& input, const Ask& ask) {
  const ParquetInput::File& first = input.files.front();
  const TextRows described = ask(fmt::format(
      "DESCRIBE TABLE file({}, Parquet) SETTINGS "
      "input_format_parquet_skip_columns_with_unsupported_types_in_schema_inference = 1",
      quote_string(first.engine_path)));
  std::map<std::string, Footer> footers = read_footer(input.pattern, ask);
  const auto [zones, types] = files::annotations_in(first.path);
  ParquetPlan plan;
  std::map<std::string, std::string> described_types;
  for (const auto& row : described.rows()) {
    const std::string& name = row.at(0);
    described_types[name] = row.at(1);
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
  files::NullRowFinder finder;
  const files::ParquetFile layout(first.path);
  for (const files::ParquetFile::Column& column : layout.columns()) {
    const auto type = described_types.find(column.name);
    if (column.name.empty()) {
      plan.warnings.emplace_back("A column without a name is left out.");
    } else if (type == described_types.end()) {
      plan.warnings.push_back(fmt::format(
          "Column {} is left out: the engine cannot read its Parquet type.", column.name));
    } else if (column.is_optional && !holds_null(type->second)) {
      restore_nulls(plan, column.name, input, finder, ask);
    }
  }
  find_inner_nulls(plan, layout, input);
  return plan;
}

}  // namespace assay::engine::embedded
