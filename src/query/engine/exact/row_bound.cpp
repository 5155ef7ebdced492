#include "query/engine/exact/row_bound.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "query/engine/exact/syntax_search.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;

// Whether it can make any number of rows out of one.
bool makes_rows(const Syntax& definition) {
  const auto tokens = sql::clickhouse::tokenize(definition.text);
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    const auto token = cursor.take();
    if ((token.is("ARRAY") && cursor.peek().is("JOIN")) ||
        (token.is("WITH") && cursor.peek().is_any({"FILL", "RECURSIVE"})))
      return true;
  }
  return has_node(definition, multiplies_rows);
}

void for_each_node(const Syntax& node, const std::function<void(const Syntax&)>& visit) {
  visit(node);
  for (const Syntax& child : node.children) for_each_node(child, visit);
}

class RowBound {
 public:
  RowBound(const ServerCode& code, Definitions& definitions, const TryFetch& fetch,
           const CallContext& context)
      : code_(code), definitions_(definitions), fetch_(fetch), context_(context) {}

  double most_in(const Syntax& definition) {
    if (makes_rows(definition)) return HUGE_VAL;
    double most = 0;
    for_each_node(definition, [&](const Syntax& node) {
      if (node.kind == Kind::kSelect) most = std::max(most, read_by(node, definition));
    });
    return most;
  }

 private:
  // A join can pair each row with every other, and an outer join adds those without a match.
  double read_by(const Syntax& select, const Syntax& definition) {
    double rows = 1;
    if (const Syntax* from = select.clause("from")) {
      for (const Syntax& part : from->children) {
        if (part.kind == Kind::kTable) rows *= given_by(part.children.at(0), definition) + 1;
      }
    }
    return rows;
  }

  double given_by(const Syntax& source, const Syntax& definition) {
    if (source.kind == Kind::kSelect) {
      const Syntax* keys = source.clause("subtotals");
      return std::ldexp(read_by(source, definition),
                        keys == nullptr ? 0 : static_cast<int>(keys->children.size()));
    }
    if (source.kind == Kind::kName) return named(source, definition);
    const bool counts = source.is(Kind::kCall, "numbers") || source.is(Kind::kCall, "numbers_mt");
    if (!counts && source.kind != Kind::kQuery && source.kind != Kind::kBrackets) return HUGE_VAL;
    double rows = source.children.empty() ? HUGE_VAL : 0;
    for (const Syntax& part : source.children)
      rows +=
          counts ? parse_number<double>(part.text).value_or(HUGE_VAL) : given_by(part, definition);
    return rows;
  }

  // The server has qualified the name of each table in a definition.
  double named(const Syntax& name, const Syntax& definition) {
    const bool is_common_table = name.children.empty();
    const sql::TableName table{is_common_table ? "" : name.children[0].name, name.name};
    const std::string key = is_common_table
                                ? fmt::format("{} {}", fmt::ptr(definition.text.data()), name.name)
                                : sql::clickhouse::quote_table(table);
    // A name that leads back to itself has no bound.
    const auto [known, is_new] = known_.try_emplace(key, HUGE_VAL);
    if (is_new) known->second = is_common_table ? common_table(name.name, definition) : of(table);
    return known->second;
  }

  double common_table(const std::string& name, const Syntax& definition) {
    std::optional<double> most;
    for_each_node(definition, [&](const Syntax& node) {
      if (node.is(Kind::kCommonTable, name))
        most = std::max(most.value_or(0), given_by(node.children.at(0), definition));
    });
    return most.value_or(HUGE_VAL);
  }

  double of(const sql::TableName& name) {
    using sql::clickhouse::quote_string;
    const auto table = tables_.emplace_back(definitions_.table(name, context_));
    if (table->engine.empty()) return of_hidden(name);
    if (table->is_view()) {
      const std::optional<Syntax> parsed = try_parse(table->select);
      return !parsed || makes_rows(*parsed) ? HUGE_VAL : given_by(*parsed, *parsed);
    }
    const auto number = [&](std::string sql) {
      const auto rows = fetch_(std::move(sql));
      return rows.empty() ? std::nullopt : parse_number<double>(rows[0].at(0));
    };
    if (const auto listed = number(
            fmt::format("SELECT total_rows FROM system.tables WHERE database = {} AND name = {}",
                        quote_string(name.database), quote_string(name.table))))
      return *listed;
    // The catalog has no figure for such tables as a Distributed one.
    return number("SELECT count() FROM " + sql::clickhouse::quote_table(name)).value_or(HUGE_VAL);
  }

  // The estimate for a view lists its MergeTree tables, even those that the account cannot see.
  double of_hidden(const sql::TableName& name) {
    if (!estimate_) estimate_ = fetch_("EXPLAIN ESTIMATE SELECT * FROM " + code_.view);
    for (const auto& row : *estimate_) {
      if (name == sql::TableName{row.at(0), row.at(1)})
        return parse_number<double>(row.at(3)).value_or(HUGE_VAL);
    }
    return HUGE_VAL;
  }

  const ServerCode& code_;
  Definitions& definitions_;
  const TryFetch& fetch_;
  const CallContext& context_;
  std::map<std::string, double> known_;
  // They hold the definitions whose addresses are among the keys of known_.
  std::vector<std::shared_ptr<const Definitions::Table>> tables_;
  std::optional<std::vector<std::vector<std::string>>> estimate_;
};

}  // namespace

double most_rows_in(const Syntax& definition, const ServerCode& code, Definitions& definitions,
                    const TryFetch& fetch, const CallContext& context) {
  return RowBound(code, definitions, fetch, context).most_in(definition);
}

}  // namespace assay::engine::exact
