#include "query/engine/exact/lost_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.h"
#include "query/engine/exact/syntax_search.h"
#include "query/sql/clickhouse_function_names.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

// A node, and all that hold it, from the whole statement down.
using NodePath = std::vector<const Syntax*>;

constexpr std::string_view kOrZero = "orzero";

bool holds_text(const Value& value) {
  return value.is(Value::Kind::kString) || value.is(Value::Kind::kFixedString);
}

bool gives_default(const Syntax& cast) {
  return cast.name.ends_with(kOrZero) || cast.name.ends_with("ordefault");
}

bool is_lossy(const Syntax& cast, const Signature& signature) {
  if (signature.is_constant || signature.arguments.empty() || holds_text(signature.result))
    return false;
  if (gives_default(cast) || cast.name.ends_with("ornull")) return true;
  // Plain parseDateTime() fails instead, and metrics take a time through its text to drop its zone.
  if (cast.name.starts_with("parse") ||
      (cast.name.starts_with("todate") &&
       cast.children[0].unbracketed().is(Syntax::Kind::kCall, "tostring")))
    return false;
  return holds_text(signature.arguments[0]) && signature.result.is_nullable;
}

// The text of a value that `cast` loses, and otherwise NULL. A blank text is no value.
std::string lost_text(const Syntax& cast, const Value& result) {
  const std::string_view operand = cast.children[0].text;
  std::string strict(cast.text);
  if (cast.name.ends_with(kOrZero)) {
    strict.replace(to_lower(strict).find(kOrZero), kOrZero.size(), "OrNull");
  } else if (gives_default(cast)) {
    strict = fmt::format("accurateCastOrNull({}, {})", operand,
                         sql::clickhouse::quote_string(result.type_name));
  }
  return fmt::format("if(isNull({0}) AND trimBoth(toString({1})) != '', toString({1}), NULL)",
                     strict, operand);
}

bool has_name_among(const Syntax& node, const std::set<std::string>& names) {
  return has_node(node, [&](const Syntax& each) {
    return each.kind == Syntax::Kind::kName && names.contains(each.name);
  });
}

bool is_window(const Syntax& node) {
  return node.is(Syntax::Kind::kClause, "over") || node.is(Syntax::Kind::kClause, "frame");
}

struct LossyCast {
  NodePath path;
  const Value* result = nullptr;
  bool is_aggregated = false;
};

// The conditions that must all hold for `parent` to use its operand `child`.
std::vector<std::string> conditions_for(const Syntax& parent, const Syntax& child) {
  const auto operands = parent.operands();
  const auto place = static_cast<std::size_t>(&child - parent.children.data());
  const bool is_call = parent.kind == Syntax::Kind::kCall;
  const std::string lead =
      to_lower(trim({parent.text.begin(), parent.children.front().text.begin()}));
  std::vector<std::string> conditions;
  if (place >= operands.size()) return conditions;
  if (is_call ? is_one_of(parent.name, {"if", "multiif"})
              : lead.starts_with("case") && lead.ends_with("when")) {
    for (std::size_t test = 0; test < place; test += 2) {
      conditions.push_back(
          fmt::format("{}ifNull({}, 0)", test + 1 == place ? "" : "NOT ", operands[test].text));
    }
  } else if (const Syntax* filter = is_call ? parent.clause("filter") : nullptr) {
    conditions.emplace_back(filter->children[0].text);
  } else if (is_call && parent.name.ends_with("if") && parent.name != "nullif" &&
             place + 1 < operands.size()) {
    conditions.emplace_back(operands.back().text);
  }
  return conditions;
}

// Writes the statements that count what one cast loses, from the SELECT that the cast stands in.
class LossCounter {
 public:
  LossCounter(const LossyCast& cast, const std::set<const Syntax*>& holders)
      : path_(cast.path), is_aggregated_(cast.is_aggregated), holders_(holders) {
    for (std::size_t at = 0; at < path_.size(); ++at) {
      if (path_[at]->kind == Syntax::Kind::kSelect) select_at_ = at;
    }
    lost_ = where_used(lost_text(*path_.back(), *cast.result));
    find_dependent_aliases();
  }

  std::vector<std::string> statements() const {
    std::vector<std::string> all = tails();
    for (std::string& tail : all) tail = statement(tail, std::array{this});
    return all;
  }

  // Whether one statement can count both casts, and give what each one's own would.
  bool shares_scan_with(const LossCounter& other) const {
    return &select() == &other.select() && tails().front() == other.tails().front() &&
           is_independent_of(other) && other.is_independent_of(*this);
  }

  // Counts the casts of `group`, which share a scan with this one.
  std::string shared_statement(std::span<const LossCounter* const> group) const {
    return statement(tails().front(), group);
  }

 private:
  const Syntax& select() const { return *path_[select_at_]; }
  const std::string& clause_name() const { return path_[select_at_ + 1]->name; }

  // The ways to read the rows that the cast sees, from FROM on.
  std::vector<std::string> tails() const {
    std::vector<std::string> tails;
    if (clause_name() == "from") {
      // A row whose key is lost joins nothing, so it is counted in its own table.
      for (const Syntax& table : path_[select_at_ + 1]->children) {
        if (table.kind == Syntax::Kind::kTable) tails.push_back(fmt::format("FROM {}", table.text));
      }
    }
    const std::string rows = text_of("from") + filter();
    if (stops_at_limit()) tails.push_back(rows + text_of("limit"));
    tails.push_back(rows);
    // For a cast of an aggregate.
    if (select().clause("group") != nullptr) tails.push_back(rows + text_of("group"));
    return tails;
  }

  // arrayJoin would repeat the other cast's rows, and a shared statement lacks the other's aliases.
  bool is_independent_of(const LossCounter& other) const {
    std::set<std::string> lacking = other.dependent_;
    for (const std::string& name : dependent_) lacking.erase(name);
    return to_lower(lost_).find("arrayjoin") == std::string::npos &&
           !has_name_among(*path_[select_at_ + 2], lacking);
  }

  std::string text_of(std::string_view name) const {
    const Syntax* clause = select().clause(name);
    return clause == nullptr ? "" : fmt::format(" {} ", clause->text);
  }

  // `lost`, for the rows and the items of arrays for which the statement uses the cast.
  std::string where_used(std::string lost) const {
    for (std::size_t at = path_.size() - 1; at > select_at_ + 2; --at) {
      const Syntax& parent = *path_[at - 1];
      const Syntax& child = *path_[at];
      if (child.is(Syntax::Kind::kCall, "lambda") && &child == parent.children.data()) {
        std::string arrays;
        for (const Syntax& array : parent.operands().subspan(1)) (arrays += ", ") += array.text;
        lost = fmt::format("arrayJoin(arrayMap({} -> {}{}))", child.children[0].text, lost, arrays);
      }
      for (const std::string& condition : conditions_for(parent, child))
        lost = fmt::format("if({}, {}, NULL)", condition, lost);
    }
    return lost;
  }

  std::vector<const Syntax*> definitions() const {
    std::vector<const Syntax*> found;
    for (const char* name : {"with", "select"}) {
      const Syntax* clause = select().clause(name);
      if (clause == nullptr) continue;
      for (const Syntax& item : clause->children) {
        if (item.kind == Syntax::Kind::kAlias || item.kind == Syntax::Kind::kCommonTable)
          found.push_back(&item);
      }
    }
    return found;
  }

  // In `toFloat64(amount) AS amount`, the alias would hide the column from the count.
  void find_dependent_aliases() {
    for (std::size_t known = SIZE_MAX;
         std::exchange(known, dependent_.size()) != dependent_.size();) {
      for (const Syntax* item : definitions()) {
        if (item->kind == Syntax::Kind::kAlias &&
            (contains(path_, item) || has_name_among(*item, dependent_)))
          dependent_.insert(item->name);
      }
    }
  }

  // Leaves out each condition that a lost value would fail for being lost.
  void add_conditions(const Syntax& node, std::vector<std::string>& conditions) const {
    const Syntax& inner = node.unbracketed();
    if (inner.is(Syntax::Kind::kCall, "and")) {
      for (const Syntax& part : inner.children) add_conditions(part, conditions);
      return;
    }
    const bool is_filter = is_one_of(clause_name(), {"where", "prewhere"});
    if (!(is_filter && holders_.contains(&node)) && !has_name_among(node, dependent_))
      conditions.push_back(fmt::format("({})", node.text));
  }

  std::string filter() const {
    std::vector<std::string> conditions;
    for (const char* name : {"prewhere", "where"}) {
      if (const Syntax* clause = select().clause(name))
        add_conditions(clause->children[0], conditions);
    }
    return conditions.empty() ? "" : " WHERE " + join(conditions, " AND ");
  }

  // Whether the statement reads only its first rows, however large its table is.
  bool stops_at_limit() const {
    const auto reads_on = [](const Syntax& clause) {
      return !is_one_of(clause.name, {"with", "select", "from", "prewhere", "where", "limit"});
    };
    const Syntax& clause = *path_[select_at_ + 1];
    return clause.name == "select" && select().clause("limit") != nullptr &&
           std::ranges::none_of(select().children, reads_on) && !has_node(clause, is_window) &&
           to_lower(clause.text).find("distinct") == std::string::npos && !is_aggregated_;
  }

  std::string statement(const std::string& tail, std::span<const LossCounter* const> group) const {
    std::set<std::string> dependent;
    std::vector<std::string> values;
    std::vector<std::string> counts;
    for (const LossCounter* each : group) {
      dependent.insert(each->dependent_.begin(), each->dependent_.end());
      values.push_back(fmt::format("{} AS assay_lost_{}", each->lost_, counts.size()));
      counts.push_back(fmt::format(
          "count(assay_lost_{0}) AS lost_{0}, min(assay_lost_{0}) AS example_{0}", counts.size()));
    }
    std::vector<std::string> named;
    for (const Syntax* item : definitions()) {
      if (item->kind == Syntax::Kind::kCommonTable || !dependent.contains(item->name))
        named.emplace_back(item->text);
    }
    std::string sql = fmt::format("{} SELECT {} {}", with(named), join(values, ", "), tail);
    for (std::size_t at = select_at_; at-- > 0;) {
      if (const std::string outer = with(visible_from(at)); !outer.empty())
        sql = fmt::format("{} SELECT * FROM ({})", outer, sql);
    }
    return fmt::format("SELECT {} FROM ({})", join(counts, ", "), sql);
  }

  // What the WITH of the outer query path_[at] has defined before the cast. The branches of a UNION
  // see the WITH of the first.
  std::vector<std::string> visible_from(std::size_t at) const {
    const Syntax* outer = path_[at];
    if (outer->kind == Syntax::Kind::kQuery && path_[at + 1] != outer->children.data())
      outer = outer->children.data();
    const Syntax* clause = outer->kind == Syntax::Kind::kSelect ? outer->clause("with") : nullptr;
    std::vector<std::string> entries;
    if (clause == nullptr) return entries;
    for (const Syntax& entry : clause->children) {
      if (contains(path_, &entry)) break;
      entries.emplace_back(entry.text);
    }
    return entries;
  }

  static std::string with(std::span<const std::string> entries) {
    return entries.empty() ? "" : "WITH " + join(entries, ", ");
  }

  NodePath path_;
  bool is_aggregated_;
  const std::set<const Syntax*>& holders_;
  std::size_t select_at_ = 0;
  std::string lost_;
  std::set<std::string> dependent_;  // The aliases whose values come from the cast.
};

void find_lossy_casts(const TypedStatement& statement, NodePath& path,
                      std::vector<LossyCast>& found) {
  const Syntax& node = *path.back();
  // The translation of PostgreSQL's casts checks each value itself, in this form.
  if (node.is(Syntax::Kind::kCall, "if") && !node.children.empty() &&
      node.children[0].is(Syntax::Kind::kCall, "throwif"))
    return;
  const TypedStatement::Facts* facts = statement.facts(node);
  if (facts != nullptr && !facts->is_in_definition && may_lose_values(node)) {
    const auto signatures = statement.signatures(*facts);
    const auto lossy = std::ranges::find_if(signatures, std::bind_front(is_lossy, std::cref(node)));
    if (lossy != signatures.end()) {
      found.push_back(
          {path, &lossy->result, std::ranges::any_of(signatures, &Signature::is_aggregated)});
    }
  }
  for (const Syntax& child : node.children) {
    path.push_back(&child);
    find_lossy_casts(statement, path, found);
    path.pop_back();
  }
}

// Gives the casts that read the same rows one statement for all, to be tried before their own.
void share_scans(std::span<const LossCounter> counters, std::span<LossCount> counts) {
  std::vector<std::vector<const LossCounter*>> groups;
  for (const LossCounter& counter : counters) {
    const auto group = std::ranges::find_if(groups, [&](const auto& others) {
      return std::ranges::all_of(
          others, [&](const LossCounter* other) { return counter.shares_scan_with(*other); });
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&counter);
  }
  for (const std::vector<const LossCounter*>& group : groups) {
    if (group.size() == 1) continue;
    const std::string shared = group.front()->shared_statement(group);
    for (std::size_t place = 0; place < group.size(); ++place) {
      LossCount& count = counts[static_cast<std::size_t>(group[place] - counters.data())];
      count.statements.insert(count.statements.begin(), shared);
      count.place = place;
    }
  }
}

}  // namespace

bool may_lose_values(const Syntax& node) {
  if (node.kind != Syntax::Kind::kCall || node.operands().empty() ||
      node.children[0].kind == Syntax::Kind::kString ||
      node.children[0].kind == Syntax::Kind::kNumber)
    return false;
  const std::string& function = node.name;
  return is_one_of(function, {"cast", "date", "timestamp", "str_to_date"}) ||
         sql::clickhouse::starts_with_any(
             function, {"toint8", "toint1", "toint2", "toint3", "toint6", "touint", "tofloat",
                        "tobfloat", "todecimal", "todate", "totimeor", "totime64", "touuid",
                        "toipv", "accuratecast", "parsedatetime", "parsereadablesize"});
}

std::vector<LossCount> plan_loss_counts(const TypedStatement& statement) {
  NodePath path = {&statement.root()};
  std::vector<LossyCast> casts;
  find_lossy_casts(statement, path, casts);
  std::set<const Syntax*> holders;
  for (const LossyCast& cast : casts) holders.insert(cast.path.begin(), cast.path.end());
  std::vector<LossCount> counts;
  std::vector<LossCounter> counters;
  std::set<std::string> planned;
  for (const LossyCast& cast : casts) {
    const Syntax& node = *cast.path.back();
    LossCounter counter(cast, holders);
    LossCount count{std::string(node.text), gives_default(node) ? "its default" : "NULL",
                    counter.statements()};
    if (!planned.insert(count.statements.back()).second) continue;
    counts.push_back(std::move(count));
    counters.push_back(std::move(counter));
  }
  share_scans(counters, counts);
  return counts;
}

void report_losses(std::span<const LossCount> counts, const Query& query, double seconds,
                   RowSink& sink, const CallContext& context,
                   const std::function<void(const Query&, RowSink&, const CallContext&)>& run) {
  if (counts.empty()) return;
  // A count may read more than its statement did, such as the whole of a subquery under a LIMIT.
  constexpr double kLeastSeconds = 10;
  const CallContext budget =
      context.with_timeout(kLeastSeconds + (2 * seconds * static_cast<double>(counts.size())));
  // The row of each statement that was tried. It is empty if the statement failed.
  std::map<std::string, std::vector<std::string>> answers;
  const auto answer_to = [&](const std::string& sql) -> std::span<const std::string> {
    const auto [answer, is_new] = answers.try_emplace(sql);
    if (!is_new) return answer->second;
    Query counting = query;
    counting.sql = sql;
    try {
      budget.check();
      TextRows rows;
      run(counting, rows, budget);
      answer->second = rows.rows().at(0);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
    }
    return answer->second;
  };
  const auto first_answer = [&](const LossCount& count) -> std::span<const std::string> {
    for (const std::string& sql : count.statements) {
      if (const auto row = answer_to(sql); !row.empty())
        return row.subspan(&sql == count.statements.data() ? 2 * count.place : 0, 2);
    }
    return {};
  };
  for (const LossCount& count : counts) {
    const std::string cast = brief(count.cast, 100);
    const std::span<const std::string> answer = first_answer(count);
    if (answer.empty()) {
      sink.warn(
          fmt::format("{} gives {} for a value that it cannot read. assay could not count "
                      "such values in this statement.",
                      cast, count.replacement));
    } else if (answer[0] != "0") {
      sink.warn(fmt::format("{} turned {} value(s) that it cannot read into {}{}.", cast, answer[0],
                            count.replacement,
                            query.hides_values ? "" : ", such as '" + abbreviate(answer[1]) + "'"));
    }
  }
}

}  // namespace assay::engine::exact
