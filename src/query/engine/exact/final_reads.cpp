#include "query/engine/exact/final_reads.h"

#include <fmt/core.h>

#include "query/engine/exact/typed_statement.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/scope.h"

namespace assay::engine::exact {
namespace {

using sql::TableName;
using sql::clickhouse::quote_string;
using sql::clickhouse::Syntax;
using Kind = Syntax::Kind;

// One inside another.
constexpr int kMostViews = 32;
// With any prefix, such as Replicated, Shared or Versioned.
constexpr std::string_view kMergesRows =
    "match(engine, '(Replacing|Collapsing|Coalescing|Summing|Aggregating)MergeTree$')";

// From Merge('database', 'pattern'), whose database may be REGEXP('pattern') too.
std::string merged_tables(const std::string& definition) {
  std::vector<std::string> strings;
  for (const auto& token : sql::clickhouse::tokenize(definition)) {
    if (token.kind == sql::clickhouse::TokenKind::kString)
      strings.push_back(quote_string(token.value()));
  }
  if (strings.size() < 2) return "1";
  return fmt::format("(database = {0} OR {2} AND match(database, {0})) AND match(name, {1})",
                     strings[0], strings[1], definition.starts_with("Merge(REGEXP"));
}

class FinalWriter {
 public:
  using Lookup = std::function<FinalReads::Rewrite(const TableName&)>;

  FinalWriter(const std::string& database, Lookup final_form)
      : database_(database), final_form_(std::move(final_form)) {}

  FinalReads::Rewrite rewrite(const Syntax& statement) {
    std::string sql = write(statement);
    return {std::move(sql), std::move(changed_)};
  }

 private:
  // Nothing for a table that needs no FINAL, and empty for one that takes the word itself.
  std::optional<std::string> replacement_for(const Syntax& name) {
    if (name.kind != Kind::kName || (name.children.empty() && contains(common_tables_, name.name)))
      return std::nullopt;
    FinalReads::Rewrite form =
        final_form_({name.children.empty() ? database_ : name.children[0].name, name.name});
    if (form.tables.empty()) return std::nullopt;
    changed_.merge(form.tables);
    return std::move(form.sql);
  }

  std::string inside(const Syntax& node) {
    return node.spliced([this](const Syntax& child) { return write(child); });
  }

  std::string write(const Syntax& node) {
    if (node.kind == Kind::kTable) return table(node);
    if (node.kind == Kind::kSelect) return select(node);
    if (node.is(Kind::kCall, "in") && node.children.size() == 2) return membership(node);
    const std::size_t outer = common_tables_.size();
    std::string text = inside(node);
    if (node.kind == Kind::kQuery) common_tables_.resize(outer);
    if (node.kind == Kind::kCommonTable) common_tables_.push_back(node.name);
    return text;
  }

  std::string table(const Syntax& node) {
    const auto view =
        node.clause("final") == nullptr ? replacement_for(node.children[0]) : std::nullopt;
    if (!view) return inside(node);
    if (!view->empty()) return fmt::format(" ({}){}", *view, alias_of(node));
    return node.spliced([&](const Syntax& part) {
      return std::string(part.text) + (&part == &node.operands().back() ? " FINAL " : "");
    });
  }

  std::string membership(const Syntax& node) {
    return node.spliced([&](const Syntax& operand) {
      const auto view =
          &operand == &node.children.back() ? replacement_for(operand.unbracketed()) : std::nullopt;
      if (!view) return write(operand);
      if (!view->empty()) return fmt::format(" ({}) ", *view);
      return fmt::format(" (SELECT * FROM {} FINAL) ", operand.unbracketed().text);
    });
  }

  // PREWHERE is applied before FINAL, so it could drop a row and bring back the one it replaced.
  std::string select(const Syntax& node) {
    const Syntax* early = node.clause("prewhere");
    const Syntax* late = node.clause("where");
    return node.spliced([&](const Syntax& clause) {
      if (early == nullptr || (&clause != early && &clause != late)) return write(clause);
      return fmt::format(" {} ({}) ", &clause == early ? "WHERE" : "AND",
                         write(clause.children[0]));
    });
  }

  const std::string& database_;
  Lookup final_form_;
  std::vector<std::string> common_tables_;
  std::set<TableName> changed_;
};

}  // namespace

FinalReads::Rewrite FinalReads::add_final(std::string sql, const Query& query,
                                          const CallContext& context) {
  std::map<TableName, Rewrite> forms;
  for (const TableName& table : query.tables) {
    if (Rewrite form = final_form(table, 0, context); !form.tables.empty())
      forms[table] = std::move(form);
  }
  if (forms.empty()) return {std::move(sql)};
  return FinalWriter(query.database, [&](const TableName& table) { return forms[table]; })
      .rewrite(sql::clickhouse::parse_select(sql));
}

FinalReads::Rewrite FinalReads::final_form(const TableName& table, int depth,
                                           const CallContext& context) {
  if (sql::is_catalog_database(table.database) || depth > kMostViews) return {};
  return known_.get(
      sql::clickhouse::quote_table(table) + context.database_role(), [&]() -> Rewrite {
        const auto rows =
            engine_.fetch({.sql = fmt::format("SELECT {}, engine, engine_full, as_select FROM "
                                              "system.tables WHERE database = {} AND name = {}",
                                              kMergesRows, quote_string(table.database),
                                              quote_string(table.table))},
                          context);
        if (rows.empty()) return {};
        if (rows[0].at(1) == "View")
          return view_with_final(rows[0].at(3), table.database, depth, context);
        return keeps_old_rows(table, rows[0], context) ? Rewrite{.tables = {table}} : Rewrite();
      });
}

FinalReads::Rewrite FinalReads::view_with_final(const std::string& select,
                                                const std::string& database, int depth,
                                                const CallContext& context) {
  Syntax statement;
  try {
    statement = sql::clickhouse::parse_select(select);
  } catch (const Error&) {
    // One with SETTINGS of its own has said how it is to be read.
    return {};
  }
  return FinalWriter(database,
                     [&](const TableName& table) { return final_form(table, depth + 1, context); })
      .rewrite(statement);
}

// `facts` is its row of system.tables.
bool FinalReads::keeps_old_rows(const TableName& table, std::span<const std::string> facts,
                                const CallContext& context) {
  const std::string& engine = facts[1];
  if (is_one_of(engine, {"Distributed", "MaterializedView", "Buffer", "Alias"}))
    return takes_final(table, context);
  if (engine != "Merge") return facts[0] == "1";
  const std::string sql = fmt::format("SELECT 1 FROM system.tables WHERE {} AND {} LIMIT 1",
                                      kMergesRows, merged_tables(facts[2]));
  return !engine_.fetch({.sql = sql}, context).empty();
}

// The table behind it may be on other servers, or hidden from the account. Only one that merges its
// rows takes FINAL.
bool FinalReads::takes_final(const TableName& table, const CallContext& context) {
  try {
    engine_.fetch({.sql = fmt::format("SELECT 1 FROM {} FINAL WHERE NOT materialize(1) AND 0",
                                      sql::clickhouse::quote_table(table))},
                  context);
    return true;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("support FINAL") == std::string_view::npos) throw;
    return false;
  }
}

}  // namespace assay::engine::exact
