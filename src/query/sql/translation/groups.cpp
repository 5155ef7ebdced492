#include "query/sql/translation/groups.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"

namespace assay::sql::translation {
namespace {

using Set = std::set<std::string>;

// Each set of one with each of the other.
std::vector<Set> product(std::span<const Set> one, std::span<const Set> other) {
  // As in PostgreSQL.
  constexpr std::size_t kMaxSets = 4096;
  if (one.size() * other.size() > kMaxSets)
    reject(fmt::format("A GROUP BY may have {} grouping sets.", kMaxSets));
  std::vector<Set> sets;
  for (const Set& first : one) {
    for (const Set& second : other) sets.emplace_back(first).insert(second.begin(), second.end());
  }
  return sets;
}

}  // namespace

std::optional<std::size_t> target_named(Node node, std::span<const Target> targets) {
  if (const Node number = node["A_Const"]["ival"]) {
    const std::int64_t place = number["ival"].number();
    if (place < 1 || place > std::ssize(targets))
      reject(fmt::format("The result has no column {}.", place));
    return place - 1;
  }
  const std::vector<std::string> name = node["ColumnRef"]["fields"].names();
  if (name.size() != 1) return std::nullopt;
  const auto found = std::ranges::find(targets, name.front(), &Target::name);
  return found == targets.end() ? std::nullopt
                                : std::optional<std::size_t>(found - targets.begin());
}

Groups::Groups(Node clause, std::span<const Target> targets, Context& context, Scope& scope)
    : targets_(targets), context_(context), scope_(scope), alias_(context.new_alias()) {
  for (const Node item : clause.items()) sets_ = product(sets_, sets_of(item));
  scope.aggregator = [this](const std::string& call) -> std::string {
    // ClickHouse has grouping() only among several sets.
    if (sets_.size() == 1 && call.starts_with("grouping(")) return "0";
    return alias_ + "." + column(call);
  };
}

std::string Groups::column(const std::string& sql) {
  const auto known = std::ranges::find(columns_, sql, [](const auto& each) { return each.first; });
  return known != columns_.end() ? known->second
                                 : columns_.emplace_back(sql, context_.new_alias()).second;
}

std::string Groups::key(Node node) {
  Target target{.expression = node};
  // Here a column of the tables comes before one of the result.
  if (scope_.columns.find(node["ColumnRef"]["fields"].names()) == nullptr) {
    if (const auto place = target_named(node, targets_)) target = targets_[*place];
  }
  const Value value =
      resolved(target.value(Expressions(context_, scope_, Expressions::Over::kRows)));
  // In a subtotal, only a Nullable key is NULL, and a constant one never.
  std::string alias = column("toNullable(materialize(" + equality_key(value, "GROUP BY") + "))");
  scope_.keys.push_back(
      {target.expression ? fingerprint(target.expression, scope_.columns) : target.field.value.sql,
       {alias_ + "." + alias, value.type},
       alias});
  return alias;
}

Set Groups::keys_of(Node node) {
  if (!node["RowExpr"]) return {key(node)};
  Set keys;
  for (const Node item : node["RowExpr"]["args"].items()) keys.insert(key(item));
  return keys;
}

std::vector<Set> Groups::sets_of(Node node) {
  const Node body = node["GroupingSet"];
  if (!body) return {keys_of(node)};
  const std::string_view kind = body["kind"].text();
  std::vector<Set> sets(kind == "GROUPING_SET_SETS" ? 0 : 1);
  for (const Node item : body["content"].items()) {
    if (kind == "GROUPING_SET_SETS") {
      std::ranges::move(sets_of(item), std::back_inserter(sets));
    } else if (kind == "GROUPING_SET_CUBE") {
      sets = product(sets, std::array{Set(), keys_of(item)});
    } else {
      Set longer = keys_of(item);
      longer.insert(sets.back().begin(), sets.back().end());
      sets.push_back(std::move(longer));
    }
  }
  return sets;
}

std::string Groups::sql(std::string_view rows) const {
  // The count makes one group of no keys, even when nothing else is computed.
  std::string items = "count()";
  for (const auto& [sql, alias] : columns_) items += fmt::format(", {} AS {}", sql, alias);
  std::vector<std::string> lists;
  lists.reserve(sets_.size());
  for (const Set& set : sets_) lists.push_back(join(std::vector(set.begin(), set.end()), ", "));
  const std::string clause =
      lists.size() > 1 ? "GROUPING SETS ((" + join(lists, "), (") + "))" : lists.front();
  return fmt::format("(SELECT {}{}{}{}) AS {}", items, rows, clause.empty() ? "" : " GROUP BY ",
                     clause, alias_);
}

}  // namespace assay::sql::translation
