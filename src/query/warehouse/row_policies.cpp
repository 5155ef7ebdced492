#include "query/warehouse/row_policies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "query/engine/query_plan.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/clickhouse_shards.h"

namespace assay::warehouse {
namespace {

using Seconds = std::vector<std::int64_t>;

constexpr std::int64_t kSecondsOfDay = 86'400;

// The server's clock in seconds, at each grain from which a policy may count. A Date counts as
// midnight in UTC.
constexpr const char* kClockSql =
    "SELECT toJSONString(arrayMap(each -> toUInt32(each), [now(), toStartOfMinute(now()), "
    "toStartOfHour(now()), toStartOfDay(now())]) || arrayMap(day -> toUInt32(toUInt32(day) * "
    "86400), "
    "[today(), toMonday(today()), toStartOfMonth(today()), toStartOfQuarter(today()), "
    "toStartOfYear(today())]))";
// The clock is read a moment after the plan was made.
constexpr std::int64_t kClockSlackSeconds = 10;

// A plan has the dates that functions make as constants, such as _CAST(20820_Date, 'Date'_String)
// or _CAST('1798908307.125'_DateTime64(3), ...). Returns the condition without them.
std::string take_times(std::string_view condition, Seconds& times) {
  constexpr std::string_view kStart = "_CAST(";
  std::string kept;
  for (std::size_t at = 0; (at = condition.find(kStart)) != std::string_view::npos;) {
    kept += condition.substr(0, at + kStart.size());
    condition.remove_prefix(at + kStart.size());
    std::string_view rest = condition;
    consume(rest, "'");
    const std::int64_t sign = consume(rest, "-") ? -1 : 1;
    const auto number = parse_number<std::int64_t>(consume_digits(rest));
    if (consume(rest, ".")) consume_digits(rest);
    consume(rest, "'");
    if (!number || !rest.starts_with("_Date")) continue;
    times.push_back(sign * *number * (rest.starts_with("_DateTime") ? 1 : kSecondsOfDay));
    condition = rest;
  }
  return kept.append(condition);
}

// Call it in a catch block. A server that has not answered has told nothing.
void rethrow_unless_refusal(const Error& error, const Inspection& inspection) {
  if (error.code() == ErrorCode::kTimeout || error.code() == ErrorCode::kUnavailable) throw;
  inspection.context.check();
}

// An executable function may read anything. One that is defined in SQL shows in a plan as its body.
bool is_any_user_defined(const Inspection& inspection, std::vector<std::string> functions) {
  // The usual ones, which spare a request.
  std::erase_if(functions, [](const std::string& name) {
    return is_one_of(name, {"_CAST", "and", "or", "not", "in", "notIn", "equals", "notEquals",
                            "less", "lessOrEquals", "greater", "greaterOrEquals"});
  });
  if (functions.empty()) return false;
  try {
    return !inspection
                .ask("SELECT 1 FROM system.functions WHERE origin != 'System' AND name IN " +
                     sql::clickhouse::quote_list(functions))
                .empty();
  } catch (const Error& error) {
    rethrow_unless_refusal(error, inspection);
    return true;
  }
}

// Whether a condition has a subquery, a Set table, a dictionary, a Join table or a user's function.
// The name of a set of constants starts with their type, and not with a digit.
bool looks_values_up(const Inspection& inspection, std::string_view condition) {
  constexpr std::string_view kSet = "__set_";
  for (std::string_view rest = condition; rest.find(kSet) != std::string_view::npos;) {
    rest.remove_prefix(rest.find(kSet) + kSet.size());
    if (!consume_digits(rest).empty()) return true;
  }
  const auto tokens = sql::clickhouse::tokenize(condition);
  std::vector<std::string> functions;
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    const std::string_view word = cursor.take().text;
    if (word.starts_with("_subquery") || word == "__getScalar" ||
        (cursor.peek().is("(") && (word.starts_with("dict") || word.starts_with("joinGet"))))
      return true;
    if (cursor.peek().is("(")) functions.emplace_back(word);
  }
  return is_any_user_defined(inspection, std::move(functions));
}

// Where in a plan a condition applies.
struct PolicyPlace {
  std::string table;  // As "database.table". Only a MergeTree table's step names it.
  bool is_in_view = false;
  bool is_in_merge = false;
};

struct PlanFindings {
  std::multimap<std::string, PolicyPlace> conditions;
  bool reads_table = false;  // The plan for an empty MergeTree table does not.
  bool reads_shards = false;
  bool reads_view = false;
};

std::string_view field_of(const json::Value& step, std::string_view name) {
  return json::text_of(json::member(step, name));
}

std::string table_under(const json::Value& step) {
  if (field_of(step, "Node Type") == "ReadFromMergeTree")
    return std::string(field_of(step, "Description"));
  const json::Array* inputs = json::member(step, "Plans").if_array();
  if (inputs == nullptr || inputs->size() != 1 || engine::is_view_step(step)) return {};
  return table_under(inputs->front());
}

void read_plan(const json::Value& step, PolicyPlace place, PlanFindings& found) {
  const auto add = [&](const json::Value& condition) {
    if (!condition.is_string()) return;
    place.table = table_under(step);
    found.conditions.emplace(json::text_of(condition), place);
  };
  const std::string_view description = field_of(step, "Description");
  if (description.starts_with("Row-level security filter"))
    add(json::member(step, "Filter Column"));
  const json::Value& early = json::member(step, "Prewhere info");
  add(json::member(json::member(early, "Row level filter"), "Row level filter column"));
  // A Merge table applies its tables' policies in this form.
  add(json::member(json::member(early, "Prewhere filter"), "Prewhere filter column"));
  if (field_of(step, "Node Type") == "ReadFromRemote") found.reads_shards = true;
  if (field_of(step, "Node Type") == "ReadFromMerge") place.is_in_merge = true;
  if (engine::is_view_step(step)) found.reads_view = place.is_in_view = true;
  if (const json::Array* inputs = json::member(step, "Plans").if_array()) {
    for (const json::Value& input : *inputs) read_plan(input, place, found);
  } else if (description != "Read from NullSource") {
    found.reads_table = true;
  }
}

std::string plan_options(std::span<const sql::TableName> tables) {
  std::vector<std::string> reads;
  for (const sql::TableName& table : tables)
    reads.push_back("SELECT 1 FROM " + sql::clickhouse::quote_table(table));
  return "actions = 1, optimize = 0 " + join(reads, " UNION ALL ");
}

PlanFindings local_plan(const Inspection& inspection, std::span<const sql::TableName> tables) {
  PlanFindings found;
  read_plan(engine::parse_plan(inspection.ask("EXPLAIN json = 1, " + plan_options(tables))), {},
            found);
  return found;
}

// The plans of other shards come only as text.
void read_shard_plans(const std::vector<std::vector<std::string>>& lines, PlanFindings& found) {
  std::string_view previous;
  for (const auto& row : lines) {
    std::string_view line = trim(row.at(0));
    const bool is_policy = previous.starts_with("Filter (Row-level security filter");
    previous = line;
    if (!consume(line, "Row level filter column: ") && !consume(line, "Prewhere filter column: ") &&
        !(is_policy && consume(line, "Filter column: ")))
      continue;
    constexpr std::string_view kRemoved = " (removed)";
    if (line.ends_with(kRemoved)) line.remove_suffix(kRemoved.size());
    found.conditions.emplace(line, PolicyPlace());
  }
}

// The table whose rows `condition` filters, if the account can read it under the same policy.
std::optional<sql::TableName> filtered_table(const Inspection& inspection,
                                             const sql::TableName& root, const PlanFindings& found,
                                             const std::string& condition,
                                             const PolicyPlace& place) {
  if (found.reads_shards) return found.reads_view ? std::nullopt : std::optional(root);
  if (!place.is_in_view && !place.is_in_merge) return root;
  const std::size_t dot = place.table.find('.');
  if (dot == std::string::npos) return std::nullopt;
  sql::TableName table{place.table.substr(0, dot), place.table.substr(dot + 1)};
  // A view may read with its definer's policies.
  if (place.is_in_view && !local_plan(inspection, {&table, 1}).conditions.contains(condition))
    return std::nullopt;
  return table;
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_char(text[at - 1])) &&
        (end == text.size() || !is_word_char(text[end])))
      return true;
  }
  return false;
}

// A plan does not say what a policy looks up. But whether a row is shown depends only on the
// columns that the condition names, so their visible values tell its effect.
std::string effect_of(const Inspection& inspection, const sql::TableName& root,
                      const PlanFindings& found, const std::string& condition,
                      const PolicyPlace& place) {
  using sql::clickhouse::quote_table;
  try {
    const auto table = filtered_table(inspection, root, found, condition, place);
    if (!table) return unknown_effect();
    std::vector<std::string> columns = {found.reads_shards ? "_shard_num" : "1"};
    for (const auto& column : inspection.ask("DESCRIBE TABLE " + quote_table(*table))) {
      if (has_word(condition, column.at(0)))
        columns.push_back(sql::clickhouse::quote_name(column.at(0)));
    }
    const std::string hashes = clickhouse_row_hashes(join(columns, ", "), quote_table(*table));
    return visible_keys(inspection.probe(), hashes, hashes).value_or(unknown_effect());
  } catch (const Error& error) {
    rethrow_unless_refusal(error, inspection);
    return unknown_effect();
  }
}

Seconds seconds_in(const json::Value& list) {
  Seconds seconds;
  for (const json::Value& each : list.as_array()) seconds.push_back(each.to_number<std::int64_t>());
  return seconds;
}

// Whether a time has stood still, or has moved just as the clock has at some grain.
bool keeps_pace(std::int64_t moved, const Seconds& earlier_clock, const Seconds& later_clock) {
  if (moved == 0) return true;
  for (std::size_t at = 0; at < std::min(earlier_clock.size(), later_clock.size()); ++at) {
    const std::int64_t passed = later_clock[at] - earlier_clock[at];
    if (std::abs(moved - passed) <= (at == 0 ? kClockSlackSeconds : 0)) return true;
  }
  return false;
}

}  // namespace

std::string condition_digest(std::string_view condition) {
  constexpr std::size_t kDigits = 16;
  return sha256(condition).substr(0, kDigits);
}

// system.row_policies needs a grant of its own, while any reader may see a plan.
std::optional<std::set<std::string>> clickhouse_policies(Inspection inspection,
                                                         const sql::TableName& table) {
  inspection.database = table.database;
  PlanFindings found = local_plan(inspection, {&table, 1});
  if (!found.reads_table) return std::nullopt;
  std::set<std::string> conditions;
  try {
    if (found.reads_shards)
      read_shard_plans(inspection.ask("EXPLAIN distributed = 1, " + plan_options({&table, 1})),
                       found);
  } catch (const Error& error) {
    // A server before 25.1 cannot show them.
    if (std::string_view(error.what()).find("Unknown setting") == std::string_view::npos) throw;
    if (!found.conditions.empty() || may_shards_filter(inspection, table))
      conditions.insert(unknown_effect());
  }

  // Users' stores hold this shape: a digest, and for a condition with times, [times, clock].
  std::string clock;
  std::set<std::pair<std::string, std::string>> observed;
  for (const auto& [condition, place] : found.conditions) {
    Seconds times;
    const std::string digest = condition_digest(take_times(condition, times));
    if (!times.empty() && clock.empty()) clock = inspection.ask(kClockSql).at(0).at(0);
    conditions.insert(
        times.empty() ? digest : fmt::format("{}[[{}],{}]", digest, fmt::join(times, ","), clock));
    // One scan covers every shard.
    if (looks_values_up(inspection, condition) &&
        observed.emplace(condition, found.reads_shards ? "" : place.table).second)
      conditions.insert(effect_of(inspection, table, found, condition, place));
  }
  return conditions;
}

// One plan clears all the tables. Only a list that it does not clear is halved.
std::set<std::string> filtered_tables(const Inspection& inspection,
                                      std::span<const std::string> tables) {
  if (tables.empty()) return {};
  std::vector<sql::TableName> names;
  for (const std::string& table : tables) names.push_back({inspection.database, table});
  try {
    if (local_plan(inspection, names).conditions.empty()) return {};
  } catch (const Error& error) {
    rethrow_unless_refusal(error, inspection);
  }
  if (tables.size() == 1) return {tables.front()};
  std::set<std::string> filtered = filtered_tables(inspection, tables.first(tables.size() / 2));
  filtered.merge(filtered_tables(inspection, tables.subspan(tables.size() / 2)));
  return filtered;
}

bool is_same_condition(std::string_view earlier, std::string_view later) {
  if (is_effect(earlier)) return is_same_effect(earlier, later);
  const std::size_t end = earlier.find('[');
  if (end == std::string_view::npos || !later.starts_with(earlier.substr(0, end + 1)))
    return earlier == later;
  const json::Value before = json::parse(earlier.substr(end));
  const json::Value after = json::parse(later.substr(end));
  return std::ranges::equal(
      seconds_in(before.at(0)), seconds_in(after.at(0)), [&](std::int64_t from, std::int64_t to) {
        return keeps_pace(to - from, seconds_in(before.at(1)), seconds_in(after.at(1)));
      });
}

}  // namespace assay::warehouse
