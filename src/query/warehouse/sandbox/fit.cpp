#include "query/warehouse/sandbox/fit.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/clickhouse_syntax.h"

namespace assay::warehouse {
namespace {

using engine::clickhouse::parse_type;
using engine::clickhouse::Type;
using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;
using Kind = Type::Kind;

constexpr const char* kValue = "_assay_value";
constexpr const char* kAdvice =
    "Check how they are written. To keep them, give the column a wider type, with ALTER TABLE ... "
    "MODIFY COLUMN. To let digits go, first UPDATE them with round(). Put a decimal DEFAULT in "
    "quotes.";

std::string cast(std::string_view value, const TargetColumn& column) {
  return fmt::format("CAST({}, {})", value, quote_string(column.type_name));
}

void refuse_any(const std::string& count, const TargetColumn& column) {
  if (count == "0") return;
  throw Error(ErrorCode::kQueryFailed,
              fmt::format("Values of {} that {} cannot hold: {}. Nothing was changed.", column.name,
                          column.type_name, count),
              kAdvice);
}

}  // namespace

const Type& TargetColumn::plain_type() const {
  return type.kind == Kind::kNullable ? type.items.front() : type;
}

bool TargetColumn::is_exact() const {
  return plain_type().kind == Kind::kInteger || plain_type().kind == Kind::kDecimal;
}

std::vector<TargetColumn> Fitter::columns_of(std::string_view subject) {
  std::vector<TargetColumn> columns;
  for (const auto& row : temporary_.administer(
           fmt::format("DESCRIBE TABLE {} SETTINGS print_pretty_type_names = 0", subject),
           context_))
    columns.push_back({row.at(0), row.at(1), parse_type(row.at(1)), row.at(2), row.at(3)});
  return columns;
}

engine::exact::ExactSelect Fitter::rewrite(std::string_view select) {
  return engine::exact::rewrite(
      temporary_, {.sql = std::string(select), .parameters = amounts_.declarations()}, context_);
}

json::Object Fitter::amount_scales_of(std::string_view select) {
  const std::vector<TargetColumn> columns = columns_of(fmt::format("({})", select));
  const auto amounts = rewrite(select).amounts;
  json::Object scales;
  for (std::size_t at = 0; at < std::min(columns.size(), amounts.size()); ++at) {
    if (const auto& amount = amounts[at]) scales[columns[at].name] = amount->scale;
  }
  return scales;
}

std::string Fitter::exact_select(std::string_view select) {
  const auto names_in = [this](std::string_view sql) {
    std::vector<std::string> names;
    for (const TargetColumn& column : columns_of(fmt::format("({})", sql)))
      names.push_back(quote_name(column.name));
    return join(names, ", ");
  };
  const std::string names = names_in(select);
  text_columns_ = check_text_columns(select, text_columns_);
  std::string exact = rewrite(select).sql;
  if (names_in(exact) == names) return exact;
  return fmt::format("SELECT * FROM ({}) AS _assay_rows ({})", exact, names);
}

void Fitter::pass_on(std::string_view from, const std::string& to) {
  const auto found = std::ranges::find(text_columns_, from, &TextColumn::name);
  if (found != text_columns_.end()) text_columns_.push_back({to, found->type, found->allowed});
}

std::string Fitter::exact_value(std::string_view value, std::string_view table,
                                const std::string& target) {
  const std::string alone =
      fmt::format("SELECT ({}) AS {} {}{}", value, kValue, table.empty() ? "" : "FROM ", table);
  const std::string select = rewrite(alone).sql;
  for (TextColumn& column : check_text_columns(alone, text_columns_)) {
    if (column.name != kValue || target.empty()) continue;
    column.name = target;
    text_columns_.push_back(std::move(column));
  }
  const sql::clickhouse::Syntax query = sql::clickhouse::parse_select(select);
  const sql::clickhouse::Syntax& item = query.children.at(0).clause("select")->children.at(0);
  return std::string(item.children.at(0).text);
}

TargetColumn Fitter::describe(const std::string& value, const std::string& rows) {
  return columns_of(fmt::format("(SELECT {} AS {} {})", value, kValue, rows)).at(0);
}

std::string Fitter::count(const TargetColumn& column, const std::string& condition,
                          const std::string& value, const std::string& rows) {
  try {
    // The second column has each value computed, whatever the condition.
    const std::string sql =
        fmt::format("SELECT countIf({0}), max(byteSize({2})) FROM (SELECT {1} AS {2} {3})",
                    condition, value, kValue, rows);
    return temporary_.administer(sql, context_).at(0).at(0);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed) throw;
    throw Error(
        error.code(),
        fmt::format("A value of {} cannot be computed, or {} cannot hold it. {}", column.name,
                    column.type_name, engine::exact::explain_overflow(error).what()),
        kAdvice);
  }
}

void Fitter::check(const TargetColumn& column, const std::string& value, const std::string& rows,
                   Tolerance tolerance) {
  const TargetColumn given = describe(value, rows);
  const std::string differs =
      difference({kValue, given.type}, {cast(kValue, column), column.type}, tolerance);
  refuse_any(count(column, differs, value, rows), column);
}

std::string Fitter::assign(const TargetColumn& column, const std::string& value,
                           const std::string& rows) {
  const TargetColumn given = describe(value, rows);
  std::string assigned = value;
  if (column.is_exact() && given.type_name != column.type_name &&
      contains(std::array{Kind::kFloat, Kind::kDecimal, Kind::kString}, given.plain_type().kind)) {
    // By way of its text, since a float's binary value would make 19.99 into 19.98.
    assigned = fmt::format("toString({})", value);
    constexpr std::size_t kWidest = 32;  // No decimal has room for one more digit than these.
    if (const int scale = column.plain_type().scale; column.plain_type().width < kWidest) {
      const auto round = [&](std::string_view number) {
        return fmt::format("round(toDecimal256OrNull(trim(toString({})), {}), {})", number,
                           scale + 1, scale);
      };
      assigned = round(value);
      refuse_any(count(column, fmt::format("isNotNull({}) AND isNull({})", kValue, round(kValue)),
                       value, rows),
                 column);
      const Type decimal = parse_type("Nullable(Decimal(76, 0))");
      const std::string rounded = count(
          column, difference({kValue, given.type}, {round(kValue), decimal}, Tolerance::kNone),
          value, rows);
      if (rounded != "0") {
        warnings_.push_back(
            fmt::format("New values of {} that lost digits to fit {}: {}. They were rounded.",
                        column.name, column.type_name, rounded));
      }
    }
  }
  check(column, assigned, rows, Tolerance::kAssignment);
  return assigned;
}

void Fitter::check_defaults(std::string_view table) {
  for (const TargetColumn& column : columns_of(table)) {
    if (column.default_kind == "EPHEMERAL") {
      throw Error(ErrorCode::kNotAllowed,
                  "What an EPHEMERAL column gives cannot be checked, so a sandbox has none.",
                  "Make it an ordinary column.");
    }
    if (column.default_kind.empty()) continue;
    // A row that holds something else was given a value of its own.
    check(column, exact_value(column.default_value, table, column.name),
          fmt::format("FROM {} WHERE toString({}) = toString({})", table, quote_name(column.name),
                      cast(column.default_value, column)),
          Tolerance::kAssignment);
  }
}

}  // namespace assay::warehouse
