#include "query/engine/exact/server_code_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/engine/exact/hidden_views.h"
#include "query/engine/exact/row_bound.h"
#include "query/engine/exact/rules.h"
#include "query/engine/exact/syntax_search.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;
using Form = ServerCode::Form;

bool holds_place(const Syntax& node, const char* place) {
  return node.text.begin() <= place && place < node.text.end();
}

// The item of the outermost list that holds `place`. Null if none does, or in a UNION.
const Syntax* item_at(const Syntax& query, const char* place) {
  const Syntax* list = query.children.size() == 1 ? query.children[0].clause("select") : nullptr;
  if (list == nullptr) return nullptr;
  const auto found = std::ranges::find_if(
      list->children, [&](const Syntax& item) { return holds_place(item, place); });
  return found == list->children.end() ? nullptr : &*found;
}

// Whether the item's value decides nothing but its own column.
bool stands_alone(const Syntax& item, const Syntax& select) {
  const Syntax& list = *select.clause("select");
  if (item.kind != Kind::kAlias || has_node(item, multiplies_rows) || !stars_of(select).empty() ||
      has_node(item.children.at(0), [](const Syntax& node) { return node.kind == Kind::kAlias; }))
    return false;
  const std::string place = std::to_string(&item - list.children.data() + 1);
  return std::ranges::none_of(sql::clickhouse::tokenize(select.text), [&](const auto& token) {
    if (holds_place(item, token.text.data())) return false;
    if (token.is_name() && token.value() == item.name) return true;
    if (token.text.data() < list.children.front().text.data()) return token.is("DISTINCT");
    const auto is_key = [&](const Syntax& clause) {
      return is_one_of(clause.name, {"group", "subtotals", "order", "limit"}) &&
             holds_place(clause, token.text.data());
    };
    return (token.text == place || token.is("ALL")) && std::ranges::any_of(select.children, is_key);
  });
}

void add_arithmetic(const Syntax& node, std::vector<const char*>& places) {
  if (computes_value(operation_of(node))) places.push_back(node.text.data());
  for (const Syntax& child : node.children) add_arithmetic(child, places);
}

// Where in `code.select` each operation starts that could go wrong.
std::vector<const char*> doubtful_operations(const ServerCode& code, const Syntax& parsed,
                                             const Query& query, const Run& run,
                                             const std::function<bool()>& has_few_rows) {
  std::vector<const char*> places;
  if (code.form != Form::kFunction && !hides_secret(code.select)) {
    const std::string start = fmt::format("SELECT * FROM ({}", kDefinitionMark);
    try {
      for (const std::size_t offset :
           Rewriting(run, query, start + code.select + ")", /*is_server=*/true)
               .doubtful_places(has_few_rows))
        places.push_back(&code.select.at(offset - start.size()));
      return places;
    } catch (const Error& error) {
      if (!is_about_statement(error) && !is_about_rights(error)) throw;
    }
  }
  // Nearly every view declares the types that its SELECT has anyway.
  if (code.form != Form::kConversions) add_arithmetic(parsed, places);
  return places;
}

// `query` and `run` must outlive the result.
TryFetch fetcher(const Query& query, const Run& run) {
  return [&](std::string sql) -> std::vector<std::vector<std::string>> {
    Query own = query;
    own.sql = std::move(sql);
    own.is_select = false;
    own.max_cell_bytes = std::size_t{64} << 20U;
    TextRows rows;
    try {
      run(own, rows);
    } catch (const Error& error) {
      if (!is_about_statement(error) && !is_about_rights(error)) throw;
      return {};
    }
    return rows.rows();
  };
}

Error unchecked(const std::string& entry, std::string_view obstacle) {
  return {ErrorCode::kQueryFailed,
          fmt::format("The server's definition of {} has arithmetic, a conversion or a comparison "
                      "that could overflow or lose digits, and assay cannot check it there.{}{}",
                      entry, obstacle.empty() ? "" : " ", abbreviate(obstacle, 500)),
          fmt::format("Compute the value in the statement itself, from stored columns. Or the "
                      "operator can vouch for the definition, by adding {} to "
                      "ASSAY_TRUSTED_DEFINITIONS.",
                      entry)};
}

}  // namespace

ServerCodeCheck::Doubts ServerCodeCheck::find_doubts(const ServerCode& code, Query query,
                                                     const Run& run, const CallContext& context) {
  const std::optional<Syntax> parsed = try_parse(code.select);
  if (!parsed) return {.is_any_column = true};
  Doubts doubts;
  if (!needs_types(*parsed)) return doubts;
  query.database = code.database;
  std::optional<double> rows;
  const auto has_few_rows = [&] {
    if (!rows) rows = most_rows_in(*parsed, code, definitions_, fetcher(query, run), context);
    return *rows <= kFewRows;
  };
  for (const char* place : doubtful_operations(code, *parsed, query, run, has_few_rows)) {
    const Syntax* item = item_at(*parsed, place);
    if (code.form == Form::kConversions) {
      if (item != nullptr) doubts.columns.insert(item->name);
    } else if (item != nullptr && stands_alone(*item, parsed->children[0])) {
      doubts.columns.insert(item->name);
    } else {
      doubts.is_any_column = true;
    }
  }
  return doubts;
}

bool ServerCodeCheck::can_go_wrong(const ServerCode& code, const Query& query, const Run& run,
                                   const CallContext& context) {
  using sql::clickhouse::quote_string;
  const std::string key = quote_string(code.database) + quote_string(context.database_role());
  if (code.form == Form::kHidden) {
    return hidden_doubts_.get(key + quote_string(code.name) + code.view,
                              [&] { return hides_arithmetic(code, fetcher(query, run)); });
  }
  const Doubts doubts =
      doubts_.get(key + code.select, [&] { return find_doubts(code, query, run, context); });
  return doubts.is_any_column || std::ranges::any_of(doubts.columns, [&](const std::string& name) {
           return !code.columns || code.columns->contains(name);
         });
}

void ServerCodeCheck::require_safe(const Syntax& statement, const Query& query, const Run& run,
                                   const CallContext& context, std::string_view obstacle) {
  if (contains(trusted_, "*")) return;
  const auto code_in = [&](const Syntax& each) {
    return survey(each, query.database, definitions_, functions_, trusted_, context);
  };
  for (const ServerCode& code : code_in(statement)) {
    if (code.is_trusted || !can_go_wrong(code, query, run, context)) continue;
    // Only the statement as it was written shows the views that have since been written out. The
    // caller may have no right to hear of a name behind one of them.
    std::vector<ServerCode> ways = code_in(sql::clickhouse::parse_select(query.sql));
    std::erase_if(ways, [&](const ServerCode& way) { return way.name != code.name; });
    const auto untrusted = std::ranges::find(ways, false, &ServerCode::is_trusted);
    if (!ways.empty() && untrusted == ways.end()) continue;

    Query plan = query;
    plan.sql = "EXPLAIN optimize = 0 " + query.sql;
    plan.is_select = false;
    TextRows ignored;
    run(plan, ignored);
    throw unchecked(ways.empty() ? code.entry : untrusted->entry, obstacle);
  }
}

}  // namespace assay::engine::exact
