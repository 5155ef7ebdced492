#include "query/engine/exact/mixed_sums.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "query/engine/exact/syntax_search.h"
#include "query/engine/exact/typed_statement.h"
#include "query/sql/clickhouse_function_names.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

bool is_call_of(const Syntax& node, std::initializer_list<std::string_view> names) {
  return node.kind == Syntax::Kind::kCall && is_one_of(node.name, names);
}

// As has_node(), but it does not look into subqueries.
bool has_own_node(const Syntax& node, const std::function<bool(const Syntax&)>& is_wanted) {
  return !node.is_subquery() &&
         (is_wanted(node) || std::ranges::any_of(node.children, [&](const Syntax& child) {
            return has_own_node(child, is_wanted);
          }));
}

bool is_grouped(const Syntax& select) {
  return select.clause("group") != nullptr || select.clause("subtotals") != nullptr;
}

bool is_total_of_all_rows(const Syntax& select) {
  return !is_grouped(select) && has_own_node(*select.clause("select"), [](const Syntax& node) {
    return node.kind == Syntax::Kind::kCall && window_of(node) == nullptr &&
           (adds_rows(node) || operation_of(node) == Operation::kSelection ||
            sql::clickhouse::starts_with_any(node.name, {"uniq", "grouparray"}) ||
            node.name == "count");
  });
}

// Whether a SELECT may give one row for several that are alike.
bool may_drop_repeats(const Syntax& select) {
  const Syntax& list = *select.clause("select");
  const Syntax* limit = select.clause("limit");
  return is_grouped(select) || select.clause("qualify") != nullptr ||
         has_keyword({.text = {list.text.begin(), list.children.back().text.begin()}},
                     "DISTINCT") ||
         (limit != nullptr && has_keyword(*limit, "BY")) ||
         has_own_node(list, [](const Syntax& node) { return node.name == "row_number"; });
}

bool is_condition_call(const Syntax& node) {
  return is_call_of(node, {"equals", "notequals", "less", "lessorequals", "greater",
                           "greaterorequals", "between", "in", "is", "isnull", "isnotnull"});
}

bool is_product(const Syntax& node) {
  return is_call_of(node, {"multiply", "divide"});
}

bool is_any_name(const Syntax& node) {
  return node.kind == Syntax::Kind::kName;
}

bool has_name_part(const Syntax& node, std::initializer_list<std::string_view> parts) {
  const std::string name = to_lower(node.name);
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

// Whether a sum of `value` counts rows, as no column but a condition's has a part in it.
bool is_tally(const Syntax& value) {
  return is_condition_call(value) ||
         (!is_any_name(value) && std::ranges::all_of(value.children, is_tally));
}

// Whether `statement` matches rows of two tables by `key`.
bool joins_by(const Syntax& statement, const std::string& key) {
  const auto is_key = [&](const Syntax& node) { return node.is(Syntax::Kind::kName, key); };
  return has_node(statement, [&](const Syntax& node) {
    if (node.is(Syntax::Kind::kClause, "from")) return has_own_node(node, is_key);
    return is_call_of(node, {"equals"}) && has_own_node(node, is_key) &&
           std::ranges::all_of(node.children,
                               [](const Syntax& side) { return has_own_node(side, is_any_name); });
  });
}

bool is_star_item(const Syntax& node) {
  return node.is(Syntax::Kind::kOther, "star");
}

// Whether `star` is t.* of another table than `qualifier`.
bool is_star_of_other(const Syntax& star, const std::string& qualifier) {
  const auto tokens = sql::clickhouse::tokenize(star.text);
  return tokens.size() > 2 && tokens[1].is(".") && tokens[2].is("*") &&
         tokens[0].value() != qualifier;
}

// As Flow::places has it. Nothing between two stars.
std::optional<int> place_of_item(std::span<const Syntax> items, std::size_t at) {
  if (std::ranges::none_of(items.first(at), is_star_item)) return static_cast<int>(at);
  if (std::ranges::any_of(items.subspan(at), is_star_item)) return std::nullopt;
  return -static_cast<int>(items.size() - at);
}

// Rows in a FROM clause that come from the pitfall's table.
struct KeyedRows : Flow {
  std::string qualifier;    // Their name in that clause, if they have one.
  std::string key;          // SQL for what must not differ among those that are added up.
  bool is_derived = false;  // A subquery hands the key on, in a column of the trial's own.
};

struct TrialForm {
  bool hands_keys_on = false;
  bool gives_keys = false;  // The result has the key too, and there are no alarms.
  bool is_untried = false;  // Nothing will be run, so a filter on the key is taken at its word.
};

class TrialWriter {
 public:
  TrialWriter(const Syntax& statement, const std::string& database, const Pitfall& pitfall,
              TrialForm form)
      : database_(database),
        pitfall_(pitfall),
        statement_(statement),
        joins_by_key_(joins_by(statement, pitfall.key)),
        form_(form),
        sql_(write_query(statement, form.gives_keys ? &result_ : nullptr)) {}

  const std::string& sql() const { return sql_; }
  const KeyedRows& result() const { return result_; }
  bool has_alarms() const { return has_alarms_; }
  bool needs_keys_handed_on() const { return needs_keys_handed_on_; }

 private:
  struct Scope {
    const Syntax* select = nullptr;
    std::vector<KeyedRows> sources;
    int tables = 0;
  };

  // Fills in `result`, if there is one and the query's rows are keyed.
  std::string write_query(const Syntax& query, KeyedRows* result) {
    std::vector<std::pair<const Syntax*, Branch>> branches;
    add_branches(query, branches);
    const std::string column = fmt::format("assay_key_{}", ++queries_);
    for (const auto& [select, branch] : branches) {
      if (result == nullptr || branch.key.empty()) continue;
      result->are_totals = branch.are_totals && (result->are_totals || result->key.empty());
      result->key = column;
      result->is_derived = true;
      result->is_joined = result->is_joined || branch.is_joined;
      result->columns.insert(branch.columns.begin(), branch.columns.end());
      result->places.insert(branch.places.begin(), branch.places.end());
      // The first SELECT of a union names its columns.
      const std::span<const Syntax> items = branches[0].first->clause("select")->children;
      for (std::size_t at = 0; at < items.size(); ++at) {
        const std::optional<int> place = place_of_item(items, at);
        if (place && branch.places.contains(*place)) result->columns.insert(items[at].name);
      }
    }
    const bool has_key = form_.hands_keys_on && result != nullptr && !result->key.empty();
    std::size_t next = 0;
    const std::function<std::string(const Syntax&)> write = [&](const Syntax& node) {
      if (node.kind != Syntax::Kind::kSelect) return node.spliced(write);
      const Branch& branch = branches[next++].second;
      return node.spliced([&](const Syntax& clause) {
        const std::string& text = branch.clauses.at(&clause);
        if (!has_key || clause.name != "select") return text;
        return fmt::format("{}, {} AS {} ", text.substr(0, text.find_last_not_of(',') + 1),
                           branch.key.empty() ? "NULL" : branch.key, column);
      });
    };
    return write(query);
  }

  // One SELECT of a query, with its alarms.
  struct Branch : Flow {
    std::map<const Syntax*, std::string> clauses;
    std::string key;  // Empty unless its rows are keyed.
  };

  void add_branches(const Syntax& node, std::vector<std::pair<const Syntax*, Branch>>& branches) {
    if (node.kind != Syntax::Kind::kSelect) {
      for (const Syntax& child : node.children) add_branches(child, branches);
      return;
    }
    Scope scope{&node};
    Branch branch;
    for (const char* name : {"with", "from"}) {
      if (const Syntax* clause = node.clause(name)) branch.clauses[clause] = write(*clause, scope);
    }
    for (KeyedRows& source : scope.sources) {
      add_aliases(node, source);
      source.is_joined = source.is_joined || scope.tables > 1;
      branch.is_joined = branch.is_joined || source.is_joined;
    }
    for (const Syntax& clause : node.children) {
      if (!branch.clauses.contains(&clause)) branch.clauses[&clause] = write(clause, scope);
    }
    describe_result(scope, branch);
    branches.emplace_back(&node, std::move(branch));
  }

  std::string write(const Syntax& node, Scope& scope) {
    const auto with_rows = [&](const Syntax& holder, KeyedRows& rows) {
      return holder.spliced([&](const Syntax& child) {
        return child.kind == Syntax::Kind::kBrackets ? write_query(child, &rows)
                                                     : write(child, scope);
      });
    };
    if (node.kind == Syntax::Kind::kQuery) return write_query(node, nullptr);
    if (node.kind == Syntax::Kind::kCommonTable && node.children[0].is_subquery()) {
      KeyedRows rows;
      std::string text = with_rows(node, rows);
      common_tables_[node.name] = std::move(rows);
      return text;
    }
    if (node.kind == Syntax::Kind::kTable) {
      ++scope.tables;
      KeyedRows rows = rows_named(node);
      // The subquery of a part of `using` is taken for a table.
      std::string text =
          is_definition(node.children[0]) ? std::string(node.text) : with_rows(node, rows);
      if (!rows.key.empty()) scope.sources.push_back(std::move(rows));
      return text;
    }
    const std::string text = node.spliced([&](const Syntax& child) { return write(child, scope); });
    if (form_.gives_keys) {
      // The keys of subqueries must not shift the result's columns.
      const bool lists_keys =
          is_star_item(node) && std::ranges::any_of(scope.sources, &KeyedRows::is_derived) &&
          std::ranges::any_of(scope.select->clause("select")->children,
                              [&](const Syntax& item) { return &item == &node; });
      return lists_keys ? text + " EXCEPT ('assay_key_')" : text;
    }
    const std::string alarms = adds_rows(node) ? alarms_for(node, scope) : "";
    return alarms.empty() ? text : fmt::format(" ({}{}) ", text, alarms);
  }

  KeyedRows rows_named(const Syntax& table) const {
    const Syntax& name = table.children[0];
    const Syntax& last = table.operands().back();
    const bool is_name = name.kind == Syntax::Kind::kName;
    KeyedRows rows;
    if (is_name && name.children.empty() && common_tables_.contains(name.name)) {
      rows = common_tables_.at(name.name);
    } else if (is_name ? sql::TableName{name.children.empty() ? database_ : name.children[0].name,
                                        name.name} == pitfall_.table
                       : is_definition(name) && has_name(name, pitfall_.table.table)) {
      rows.columns = pitfall_.columns;
      rows.key = key_in(last.name);
    }
    rows.qualifier = last.name;
    return rows;
  }

  // The column that tells the rows apart. Empty if there is none.
  const std::string& key_name() const {
    return pitfall_.stand_ins.empty() ? pitfall_.key : pitfall_.stand_ins.front();
  }

  std::string key_in(const std::string& qualifier) const {
    // With nothing to tell by, any two rows may differ.
    if (key_name().empty()) return "rand64()";
    const std::string column = fmt::format("{}.{}", sql::clickhouse::quote_name(qualifier),
                                           sql::clickhouse::quote_name(key_name()));
    if (pitfall_.stand_ins.empty()) return key_of_column(pitfall_, column);
    if (pitfall_.kind == Pitfall::Kind::kLostColumn) return fmt::format("isNull({})", column);
    return fmt::format("toString(tuple({}))", column);
  }

  // Whether the condition `node` lets through only rows of one key.
  bool fixes_key(const Syntax& node) const {
    if (pitfall_.kind == Pitfall::Kind::kLostColumn && is_condition_call(node) &&
        pitfall_.columns.contains(node.children.at(0).name))
      return true;
    if (is_call_of(node, {"equals"})) {
      return node.children[0].unbracketed().is(Syntax::Kind::kName, key_name()) &&
             !has_own_node(node.children[1], is_any_name);
    }
    const bool is_conjunction = is_call_of(node, {"and"}) || node.kind == Syntax::Kind::kClause ||
                                node.kind == Syntax::Kind::kBrackets;
    return is_conjunction &&
           std::ranges::any_of(node.children, std::bind_front(&TrialWriter::fixes_key, this));
  }

  bool is_taken_for_one_key(const Syntax* condition) const {
    return form_.is_untried && condition != nullptr && fixes_key(*condition);
  }

  // Whether the value of `node` is made of the pitfall's columns, and is in their unit.
  bool carries(const Syntax& node, const KeyedRows& rows) const {
    if (node.kind == Syntax::Kind::kName) {
      return rows.columns.contains(node.name) &&
             (node.children.empty() || node.children[0].name == rows.qualifier);
    }
    if (node.is_subquery() || node.kind == Syntax::Kind::kClause || is_condition_call(node) ||
        is_call_of(node, {"sign", "count", "countif", "uniq", "uniqexact"}))
      return false;
    if (is_call_of(node, {"divide"}) && carries(node.children.back(), rows)) return false;
    return std::ranges::any_of(node.children,
                               [&](const Syntax& child) { return carries(child, rows); });
  }

  // Whether the name `node` stands for a value that depends on the row's currency.
  bool is_rate(const Syntax& node, const KeyedRows& rows) const {
    const auto is_named_so = [&](const Syntax& each) {
      return is_any_name(each) &&
             (each.name == pitfall_.key || to_lower(each.name) == "rate" ||
              has_name_part(each, {"fx", "exchange", "conversion", "kurs", "usd", "eur"}));
    };
    if (carries(node, rows)) return false;
    if (is_named_so(node) || has_node(statement_, [&](const Syntax& each) {
          return each.is(Syntax::Kind::kAlias, node.name) && has_node(each, is_named_so);
        }))
      return true;
    if (!joins_by_key_) return false;
    if (!node.children.empty()) return node.children[0].name != rows.qualifier;
    // Without a qualifier, only its name tells the joined table's column from the row's own.
    return !has_name_part(node, {"qty", "quantity", "units", "hours", "count", "tax", "vat", "pct",
                                 "percent", "share"});
  }

  bool has_rate(const Syntax& node, const KeyedRows& rows) const {
    if (is_any_name(node)) return is_rate(node, rows);
    return std::ranges::any_of(node.children,
                               [&](const Syntax& child) { return has_rate(child, rows); });
  }

  // Whether `value` has a factor that depends on the currency.
  bool converts(const Syntax& value, const KeyedRows& rows) const {
    if (pitfall_.kind != Pitfall::Kind::kCurrencies) return false;
    // As in CASE currency WHEN 'EUR' THEN amount * 1.1.
    const bool has_cases = has_name(value, pitfall_.key);
    const auto is_factor = [&](const Syntax& operand) {
      return (has_cases && !has_own_node(operand, is_any_name)) || has_rate(operand, rows);
    };
    return has_node(value, [&](const Syntax& node) {
      return is_product(node) && std::ranges::any_of(node.children, is_factor);
    });
  }

  bool is_at_risk(const Syntax& value, const KeyedRows& rows) const {
    return carries(value, rows) && !converts(value, rows);
  }

  // Whether `call` goes wrong over rows that differ in the key.
  bool must_not_mix(const Syntax& call, const KeyedRows& rows) const {
    const bool is_of_files = pitfall_.kind == Pitfall::Kind::kFiles;
    if (is_of_files && pitfall_.columns.empty() && !rows.are_totals) return true;
    // Otherwise the columns of files are balances, with "*" if their rows must not be counted.
    const bool counts_twice = is_of_files && pitfall_.columns.contains("*") && !rows.are_totals;
    if (call.name.starts_with("count") || call.operands().empty()) return counts_twice;
    const auto is_own = [&](const Syntax& node) {
      return !rows.is_derived && is_any_name(node) && !node.children.empty() &&
             node.children[0].name == rows.qualifier;
    };
    if (counts_twice && rows.is_joined && !carries(call.children[0], rows) &&
        !has_node(call.children[0], is_own))
      return true;
    // The mean of a balance over several dates is a fair figure.
    if (is_of_files && !call.name.starts_with("sum")) return false;
    // As in sum(CASE WHEN plan = 'pro' THEN 1 END).
    return is_at_risk(call.children[0], rows) || (counts_twice && is_tally(call.children[0]));
  }

  void add_aliases(const Syntax& select, KeyedRows& rows) const {
    for (const Syntax& clause : select.children) {
      for (const Syntax& item : clause.children) {
        if (item.kind == Syntax::Kind::kAlias && is_at_risk(item, rows))
          rows.columns.insert(item.name);
      }
    }
  }

  void describe_result(const Scope& scope, Branch& branch) const {
    const Syntax& select = *scope.select;
    const bool is_of_rows = pitfall_.kind == Pitfall::Kind::kFiles;
    if (is_total_of_all_rows(select) || is_taken_for_one_key(select.clause("where"))) return;
    const bool drops_rows = is_of_rows && may_drop_repeats(select);
    for (const KeyedRows& rows : scope.sources) {
      add_items(scope, rows, drops_rows, branch);
      branch.are_totals = drops_rows || rows.are_totals;
      if (branch.columns.empty() && (!is_of_rows || branch.are_totals)) continue;
      branch.key = key_of_result(select, rows);
      return;
    }
  }

  // Whether `node` holds a sum of a group's rows, for which those must not differ in the key.
  bool has_total(const Syntax& node, const KeyedRows& rows) const {
    return has_own_node(node, [&](const Syntax& each) {
      return adds_rows(each) && window_of(each) == nullptr && must_not_mix(each, rows);
    });
  }

  std::string key_of_result(const Syntax& select, const KeyedRows& rows) const {
    if (!is_grouped(select)) return rows.key;
    if (pitfall_.key.empty() || !has_total(*select.clause("select"), rows))
      return fmt::format("any({})", rows.key);
    // A group of several keys has passed its alarms, so its sums choose a key themselves.
    return fmt::format("if(uniqUpTo(1)({0}) > 1, NULL, any({0}))", rows.key);
  }

  // With `wants_totals`, the values of single rows are left out.
  void add_items(const Scope& scope, const KeyedRows& rows, bool wants_totals, Flow& flow) const {
    const std::span<const Syntax> items = scope.select->clause("select")->children;
    for (std::size_t at = 0; at < items.size(); ++at) {
      const Syntax& item = items[at];
      if (is_star_item(item)) {
        if (wants_totals || is_star_of_other(item, rows.qualifier)) continue;
        add_star(item, rows, flow);
        if (items.size() == 1 && item.text == "*" && scope.tables == 1) flow.places = rows.places;
      } else if (wants_totals ? has_total(item, rows) : is_at_risk(item, rows)) {
        flow.columns.insert(item.name);
        if (const std::optional<int> place = place_of_item(items, at)) flow.places.insert(*place);
      }
    }
  }

  void add_star(const Syntax& star, const KeyedRows& rows, Flow& flow) const {
    std::set<std::string> columns = rows.columns;
    // As in * EXCEPT (amount), or * REPLACE (amount * rate AS amount).
    for (const Syntax& change : star.children) {
      for (const Syntax& item : change.children) {
        if (change.name != "columns") continue;
        columns.erase(item.name);
        if (item.kind == Syntax::Kind::kAlias && is_at_risk(item, rows)) columns.insert(item.name);
      }
    }
    for (const std::string& column : columns) {
      // The second is its name if another table has such a column too.
      flow.columns.insert({column, rows.qualifier + '.' + column});
    }
  }

  // The rows that make a difference to `call`.
  std::string counted_rows(const Syntax& call) const {
    std::span<const Syntax> operands = call.operands();
    std::string condition = "1";
    const auto add = [&](std::string_view part) {
      condition += fmt::format(" AND ifNull(({}) != 0, 0)", part);
    };
    if (const Syntax* filter = call.clause("filter")) add(filter->children[0].text);
    if (!operands.empty() && (call.name.ends_with("if") || call.name.ends_with("ifornull"))) {
      add(operands.back().text);
      operands = operands.first(operands.size() - 1);
    }
    if (operands.empty() || operands[0].is(Syntax::Kind::kOther, "star")) return condition;
    const std::string_view value = operands[0].text;
    // A lost column is NULL in the very rows that are missed.
    if (pitfall_.kind == Pitfall::Kind::kLostColumn) return condition;
    add(call.name.starts_with("sum") ? std::string(value) : fmt::format("isNotNull({})", value));
    return condition;
  }

  std::string alarms_for(const Syntax& call, const Scope& scope) {
    const Syntax* window = window_of(call);
    const Syntax* group = scope.select->clause("group");
    const std::span<const Syntax> items = scope.select->clause("select")->children;
    const auto is_key = [&](const Syntax& item) {
      if (!form_.is_untried) return item.is(Syntax::Kind::kName, pitfall_.key);
      const std::size_t position = parse_number<std::size_t>(item.text).value_or(0);
      const bool is_listed = position > 0 && position <= items.size() &&
                             std::ranges::none_of(items.first(position), is_star_item);
      const Syntax& meant = is_listed ? items[position - 1] : item;
      return meant.is(Syntax::Kind::kName, key_name());
    };
    if (window == nullptr && group != nullptr && std::ranges::any_of(group->children, is_key))
      return {};
    const auto is_filter = [&](const Syntax& node) { return is_taken_for_one_key(&node); };
    if (is_taken_for_one_key(scope.select->clause("where")) || has_own_node(call, is_filter))
      return {};
    std::string alarms;
    for (const KeyedRows& rows : scope.sources) {
      if (!must_not_mix(call, rows)) continue;
      const bool is_over_groups = window != nullptr && is_grouped(*scope.select);
      alarms += fmt::format(" + throwIf(ifNull(uniqUpToIf(1)({}({}), {}) {}, 0) > 1, '{}')",
                            is_over_groups ? "any" : "", rows.key, counted_rows(call),
                            window == nullptr ? "" : window->text, kMixedAlarm);
      has_alarms_ = true;
      needs_keys_handed_on_ = needs_keys_handed_on_ || rows.is_derived;
    }
    return alarms;
  }

  const std::string& database_;
  const Pitfall& pitfall_;
  const Syntax& statement_;
  bool joins_by_key_;
  TrialForm form_;
  bool has_alarms_ = false;
  bool needs_keys_handed_on_ = false;
  int queries_ = 0;
  std::map<std::string, KeyedRows> common_tables_;
  KeyedRows result_;
  std::string sql_;  // Last, as writing it uses the other members.
};

}  // namespace

bool adds_rows(const Syntax& node) {
  if (!is_call_of(node, {"sum", "sumif", "sumornull", "sumifornull", "sumornullif", "sumkahan",
                         "avg", "avgif", "avgornull", "avgweighted", "median", "medianif",
                         "medianexact", "quantile", "quantileexact", "count", "countif"}))
    return false;
  return node.name != "count" || node.operands().empty() ||
         !has_keyword({.text = {node.text.begin(), node.children[0].text.begin()}}, "DISTINCT");
}

std::optional<std::string> write_mixing_trial(const Syntax& statement, const std::string& database,
                                              const Pitfall& pitfall) {
  const TrialWriter plain(statement, database, pitfall, {});
  if (!plain.has_alarms()) return std::nullopt;
  // ignore() makes the engine work out every column.
  return fmt::format("SELECT countIf(NOT ignore(*)) FROM ({})",
                     plain.needs_keys_handed_on()
                         ? TrialWriter(statement, database, pitfall, {.hands_keys_on = true}).sql()
                         : plain.sql());
}

bool may_mix_untried(const Syntax& statement, const std::string& database, const Pitfall& pitfall) {
  return TrialWriter(statement, database, pitfall, {.is_untried = true}).has_alarms();
}

std::optional<KeyedResult> write_keyed_result(const Syntax& statement, const std::string& database,
                                              const Pitfall& pitfall, bool takes_trials) {
  const TrialWriter writer(
      statement, database, pitfall,
      {.hands_keys_on = true, .gives_keys = true, .is_untried = !takes_trials});
  if (writer.result().key.empty()) return std::nullopt;
  return KeyedResult{static_cast<const Flow&>(writer.result()), writer.sql()};
}

std::string key_of_column(const Pitfall& pitfall, const std::string& column) {
  if (pitfall.kind == Pitfall::Kind::kCurrencies)
    return fmt::format("nullIf(upper(trimBoth(toString({}))), '')", column);
  if (pitfall.lacking.empty()) return column;
  std::vector<std::string> names;
  names.reserve(pitfall.lacking.size());
  for (const std::string& file : pitfall.lacking)
    names.push_back(sql::clickhouse::quote_string(file));
  return fmt::format("({} IN ({}))", column, join(names, ", "));
}

}  // namespace assay::engine::exact
