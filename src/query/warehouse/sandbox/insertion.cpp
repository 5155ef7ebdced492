#include "query/warehouse/sandbox/insertion.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::warehouse {
namespace {

using engine::clickhouse::Type;
using sql::clickhouse::quote_name;
using sql::clickhouse::Token;
using Kind = Type::Kind;

constexpr const char* kStage = "_assay_stage";

// Whether ClickHouse could change a value on its way into this type.
bool may_change(const Type& type) {
  return contains(std::array{Kind::kInteger, Kind::kDecimal, Kind::kFloat, Kind::kDate,
                             Kind::kDateTime, Kind::kTime},
                  type.kind) ||
         (type.kind != Kind::kJson && type.kind != Kind::kVariant &&
          std::ranges::any_of(type.items, may_change));
}

// A type of the same nesting, which keeps each value as it was written.
std::string as_written(const Type& type) {
  const auto item = [&](std::size_t at) { return as_written(type.items.at(at)); };
  if (type.kind == Kind::kNullable) return item(0);
  if (type.kind == Kind::kArray) return fmt::format("Array({})", item(0));
  if (type.kind == Kind::kMap) return fmt::format("Map(String, {})", item(1));
  if (type.kind != Kind::kTuple) return "Nullable(String)";
  std::vector<std::string> items;
  items.reserve(type.items.size());
  for (std::size_t at = 0; at < type.items.size(); ++at) items.push_back(item(at));
  return fmt::format("Tuple({})", join(items, ", "));
}

std::vector<TargetColumn> chosen(std::vector<TargetColumn> all,
                                 std::span<const std::string> names) {
  std::erase_if(all, [](const TargetColumn& column) {
    return !is_one_of(column.default_kind, {"", "DEFAULT"});
  });
  if (names.empty()) return all;
  std::vector<TargetColumn> columns;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &TargetColumn::name);
    if (found == all.end()) {
      std::vector<std::string> known;
      known.reserve(all.size());
      for (const TargetColumn& column : all) known.push_back(column.name);
      throw Error(ErrorCode::kNotFound,
                  fmt::format("There is no column {} to insert into.", abbreviate(name)),
                  nearest_hint(name, known));
    }
    columns.push_back(*found);
  }
  return columns;
}

// One value of VALUES, as a table of texts takes it.
std::string stageable_value(std::span<const Token> tokens, const TargetColumn& column,
                            Fitter& fitter) {
  if (std::ranges::any_of(tokens, [](const Token& token) { return token.is("{"); })) {
    // Unlike a map's literal, the function converts its values.
    std::string call;
    for (const Token& token : tokens)
      call.append(token.is("{")   ? "map("
                  : token.is("}") ? ")"
                  : token.is(":") ? ","
                                  : token.text) += ' ';
    return call;
  }
  const std::string_view value = text_between(tokens.front(), tokens.back());
  if (std::string literal = with_all_digits(value); literal != value) {
    const bool takes_digits = column.is_exact() || column.plain_type().kind == Kind::kDateTime;
    return takes_digits ? literal : std::string(value);
  }
  const bool computes = tokens.size() > 2 && column.plain_type().items.empty();
  return computes ? fitter.exact_value(value, "", column.name) : std::string(value);
}

std::string stageable(std::string_view rows, std::span<const TargetColumn> columns,
                      Fitter& fitter) {
  const std::vector<Token> tokens = sql::clickhouse::tokenize(rows);
  if (tokens.front().is_any({"SELECT", "WITH", "("})) {
    std::string select = fitter.exact_select(rows);
    const std::vector<TargetColumn> given = fitter.columns_of(fmt::format("({})", rows));
    for (std::size_t at = 0; at < std::min(given.size(), columns.size()); ++at)
      fitter.pass_on(given[at].name, columns[at].name);
    return select;
  }
  const auto omits_values = [](const Token& token) { return token.is_any({"DEFAULT", "FORMAT"}); };
  if (std::ranges::count(columns, "DEFAULT", &TargetColumn::default_kind) > 0 &&
      std::ranges::any_of(tokens, omits_values)) {
    throw Error(ErrorCode::kInvalidSql,
                "DEFAULT and FORMAT cannot fill a column that has a default.",
                "Write VALUES, and leave that column out of the INSERT's list to get its default.");
  }
  if (!tokens.front().is("VALUES")) return std::string(rows);
  std::string mended;
  const char* copied = rows.begin();
  std::size_t column = 0;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); depth += nesting_change(tokens[at++])) {
    const int change = nesting_change(tokens[at]);
    if (depth == 0 && change > 0) {
      column = 0;
      start = at + 1;
    } else if (depth == 1 && (change < 0 || tokens[at].is(","))) {
      if (start < at && column < columns.size()) {
        mended.append(copied, tokens[start].text.begin())
            .append(stageable_value({&tokens[start], at - start}, columns[column], fitter));
        copied = tokens[at - 1].text.end();
      }
      ++column;
      start = at + 1;
    }
  }
  return mended.append(copied, rows.end());
}

}  // namespace

std::string with_all_digits(std::string_view value) {
  std::string_view digits = value;
  consume(digits, "-");
  const bool is_decimal =
      !consume_digits(digits).empty() && (!consume(digits, ".") || !consume_digits(digits).empty());
  return is_decimal && digits.empty() ? sql::clickhouse::quote_string(value) : std::string(value);
}

// The rows first go to a table that keeps some values as text. Integers and decimals are then
// converted from that. The others are only checked that way, since a time's text has no zone.
void insert_rows(engine::embedded::TemporaryEngine& temporary, Fitter& fitter,
                 std::string_view table, std::span<const std::string> columns,
                 std::string_view rows, const CallContext& context) {
  const std::vector<TargetColumn> targets = chosen(fitter.columns_of(table), columns);
  const std::string given = stageable(rows, targets, fitter);
  const std::string staged = fmt::format("FROM {}", kStage);
  const auto stage = [&](const auto& keeps_text) {
    std::vector<std::string> definitions;
    definitions.reserve(targets.size());
    for (const TargetColumn& target : targets)
      definitions.push_back(quote_name(target.name) + " " +
                            (keeps_text(target) ? as_written(target.type) : target.type_name));
    temporary.administer(fmt::format("CREATE OR REPLACE TABLE {} ({}) ENGINE = MergeTree ORDER BY "
                                     "tuple() SETTINGS data_type_default_nullable = 0",
                                     kStage, join(definitions, ", ")),
                         context);
    temporary.administer(fmt::format("INSERT INTO {} {}", kStage, given), context);
  };
  const auto is_only_checked = [](const TargetColumn& target) {
    return may_change(target.type) && !target.is_exact();
  };
  if (std::ranges::any_of(targets, is_only_checked)) {
    stage([](const TargetColumn& target) { return may_change(target.type); });
    for (const TargetColumn& target : targets) {
      if (is_only_checked(target))
        fitter.check(target, quote_name(target.name), staged, Tolerance::kAssignment);
    }
  }
  stage(std::mem_fn(&TargetColumn::is_exact));
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const TargetColumn& target : targets) {
    const std::string& name = names.emplace_back(quote_name(target.name));
    values.push_back(target.is_exact() ? fitter.assign(target, name, staged) : name);
  }
  temporary.administer(fmt::format("INSERT INTO {} ({}) SELECT {} {} SETTINGS max_threads = 1",
                                   table, join(names, ", "), join(values, ", "), staged),
                       context);
  temporary.administer(fmt::format("DROP TABLE {} SYNC", kStage), context);
  fitter.check_defaults(table);
}

}  // namespace assay::warehouse
