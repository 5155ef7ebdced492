#include "engine/exact/final_reads.h"

#include <fmt/core.h>

#include "sql/clickhouse_lexer.h"
#include "sql/clickhouse_quoting.h"
#include "sql/scope.h"

namespace assay::engine::exact {
namespace {

using sql::TableName;
using sql::clickhouse::quote_string;
using sql::clickhouse::Syntax;
using Kind = Syntax::Kind;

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
  FinalWriter(const std::string& database, const std::set<TableName>& tables)
      : database_(database), tables_(tables) {}

  FinalReads::Rewrite rewrite(const Syntax& statement) {
    std::string sql = write(statement);
    return {std::move(sql), std::move(changed_)};
  }

 private:
  std::optional<TableName> table_named(const Syntax& name) const {
    if (name.kind != Kind::kName || (name.children.empty() && contains(common_tables_, name.name)))
      return std::nullopt;
    const TableName table{name.children.empty() ? database_ : name.children[0].name, name.name};
    return tables_.contains(table) ? std::optional(table) : std::nullopt;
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
    const std::optional<TableName> name = table_named(node.children[0]);
    if (!name || node.clause("final") != nullptr) return inside(node);
    changed_.insert(*name);
    return node.spliced([&](const Syntax& part) {
      return std::string(part.text) + (&part == &node.operands().back() ? " FINAL " : "");
    });
  }

  std::string membership(const Syntax& node) {
    return node.spliced([&](const Syntax& operand) {
      const auto name =
          &operand == &node.children.back() ? table_named(operand.unbracketed()) : std::nullopt;
      if (!name) return write(operand);
      changed_.insert(*name);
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
  const std::set<TableName>& tables_;
  std::vector<std::string> common_tables_;
  std::set<TableName> changed_;
};

}  // namespace

FinalReads::Rewrite FinalReads::add_final(const Syntax& statement, const Query& query,
                                          const Control& control) {
  std::set<TableName> tables;
  for (const TableName& table : query.tables) {
    if (sql::is_catalog_database(table.database)) continue;
    const std::string key = sql::clickhouse::quote_table(table) + control.database_role();
    if (known_.get(key, [&] { return keeps_old_rows(table, control); })) tables.insert(table);
  }
  Rewrite rewrite =
      tables.empty() ? Rewrite() : FinalWriter(query.database, tables).rewrite(statement);
  if (rewrite.tables.empty()) rewrite.sql = statement.text;
  return rewrite;
}

bool FinalReads::keeps_old_rows(const TableName& table, const Control& control) {
  const auto select = [&](std::string_view columns, std::string_view condition) {
    return engine_.fetch(
        {.sql = fmt::format("SELECT {} FROM system.tables WHERE {} LIMIT 1", columns, condition)},
        control);
  };
  const auto rows = select(fmt::format("{}, engine, engine_full", kMergesRows),
                           fmt::format("database = {} AND name = {}", quote_string(table.database),
                                       quote_string(table.table)));
  if (rows.empty()) return false;
  const std::vector<std::string>& row = rows.front();
  if (row.at(1) == "Merge")
    return !select("1", fmt::format("{} AND {}", kMergesRows, merged_tables(row.at(2)))).empty();
  const bool stands_for_another =
      is_one_of(row.at(1), {"Distributed", "MaterializedView", "Buffer", "Alias"});
  return stands_for_another ? takes_final(table, control) : row.at(0) == "1";
}

// The table behind it may be on other servers, or hidden from the account. Only one that merges its
// rows takes FINAL.
bool FinalReads::takes_final(const TableName& table, const Control& control) {
  try {
    engine_.fetch({.sql = fmt::format("SELECT 1 FROM {} FINAL WHERE NOT materialize(1) AND 0",
                                      sql::clickhouse::quote_table(table))},
                  control);
    return true;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("support FINAL") == std::string_view::npos) throw;
    return false;
  }
}

}  // namespace assay::engine::exact
