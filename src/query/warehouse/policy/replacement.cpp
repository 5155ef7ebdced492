#include "query/warehouse/policy/replacement.h"

#include <fmt/core.h>

#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/policy/early_conditions.h"

namespace assay::warehouse {
namespace {

using sql::TableName;
using sql::TableUse;
using sql::Token;

class Replacer {
 public:
  Replacer(const guard::Admission& admission, const std::string& database,
           const GovernedByName& governed, const GovernedTables& tables)
      : admission_(admission),
        database_(database),
        governed_(governed),
        tables_(tables),
        text_(admission.sql, tables.dialect()),
        uses_(text_.table_uses()),
        edits_(admission.sql),
        proof_(admission.sql) {
    for (std::size_t at = 0; at < text_.tokens().size(); ++at) note_token(at);
    for (const TableUse& use : uses_) {
      if (use.lacks_alias) homes_[use.name.table].insert(resolved(use).database);
    }
  }

  Replacement replace() && {
    std::set<TableName> unaliased;
    for (const TableUse& use : uses_) {
      const auto found = governed_.find(resolved(use));
      if (found == governed_.end() || !is_table(use)) continue;
      replace_use(use, *found->second);
      if (use.lacks_alias) unaliased.insert(found->first);
    }
    // A subquery's column cannot be named as database.table.column.
    for (std::size_t at = 0; at + 4 < text_.tokens().size(); ++at) {
      if (!text_.at(at + 1).is(".") || !text_.at(at + 3).is(".")) continue;
      const TableName name{text_.at(at).name, text_.at(at + 2).name};
      if (unaliased.contains(name)) edit(text_.between(at, at + 2), alias_for(name));
    }
    return {edits_.apply(), proof_.apply()};
  }

 private:
  void note_token(std::size_t at) {
    const Token& token = text_.at(at);
    const bool is_count = text_.at(at - 2).is("count") && text_.at(at + 1).is(")");
    has_star_ = has_star_ || (token.is("*") && !is_count) || token.is_any({"columns", "natural"});
    if (token.is("where")) ++wheres_;
    has_other_conditions_ =
        has_other_conditions_ ||
        token.is_any({"join", "having", "qualify", "prewhere", "intersect", "except"});
    if (!token.is_name()) return;
    names_.insert(to_lower(token.name));
    if (text_.at(at - 1).is("as")) aliases_.insert(token.name);
    if (text_.at(at + 1).is("as") && text_.at(at + 2).is("(")) definitions_.emplace(token.name, at);
    is_recursive_ = is_recursive_ || token.is("recursive");
  }

  TableName resolved(const TableUse& use) const {
    return {use.name.database.empty() ? database_ : use.name.database, use.name.table};
  }

  // The position of the token that starts at or after `place`.
  std::size_t position_of(const char* place) const {
    const auto start = [](const Token& token) { return token.text.data(); };
    return static_cast<std::size_t>(std::ranges::lower_bound(text_.tokens(), place, {}, start) -
                                    text_.tokens().begin());
  }

  // False for a name that may be a WITH query's. If it is the table after all, the proof fails.
  bool is_table(const TableUse& use) const {
    if (!use.name.database.empty()) return true;
    // PostgreSQL's guard has given each table its schema.
    if (tables_.scope().has_schemas) return false;
    if (!definitions_.contains(use.name.table)) return true;
    if (is_recursive_ || definitions_.count(use.name.table) > 1) return false;
    const std::size_t open = definitions_.find(use.name.table)->second + 2;
    const std::size_t position = position_of(use.text.data());
    for (std::size_t at = open + 1; text_.at(at).depth > text_.at(open).depth; ++at) {
      if (at == position) return true;
    }
    return false;
  }

  std::string alias_for(const TableName& table) const {
    return tables_.dialect().quote_name(homes_.at(table.table).size() > 1 ? table.text()
                                                                          : table.table);
  }

  void edit(std::string_view part, const std::string& replacement) {
    edits_.replace(part, replacement);
    proof_.replace(part, replacement);
  }

  void replace_use(const TableUse& use, const GovernedTable& table) {
    std::size_t first = position_of(use.text.data());
    const std::size_t last = position_of(use.text.data() + use.text.size()) - 1;
    const Token& before = text_.at(first - 1);
    const bool is_set = before.is_any({"in", "describe", "desc", "table"});
    GovernedTable::Reading reading{
        .names = &names_, .needs_all = is_set || has_star_ || tables_.spelling().has_row_values()};
    if (before.is("only")) {
      reading.before = "ONLY ";
      --first;
    }
    std::string start = "(";
    std::string end = use.lacks_alias ? ") AS " + alias_for(table.name) + " " : ") ";
    if (text_.at(first - 1).is("table") && !text_.at(0).is_any({"describe", "desc"})) {
      --first;
      start = "SELECT * FROM (";
      end = ") AS " + tables_.dialect().quote_name(table.name.table) + " ";
      reading.needs_all = true;
    } else if (!is_set) {
      read_clauses(use, table, last, reading);
    }
    const std::string_view part = text_.between(first, last);
    edits_.replace(
        part, " " + start +
                  table.subquery(reading, tables_.dialect(), tables_.spelling(), tables_.key()) +
                  end);
    proof_.replace(part, " " + start + "SELECT 1" + end);
  }

  // Looks at what follows the table's name, which ends at the token `last`.
  void read_clauses(const TableUse& use, const GovernedTable& table, std::size_t last,
                    GovernedTable::Reading& reading) {
    std::size_t next = last + 1;
    std::string qualifier = table.name.table;
    if (!use.lacks_alias) {
      if (text_.at(next).is("as")) ++next;
      qualifier = text_.at(next++).name;
    }
    const bool renames_columns = text_.at(next).is("(");
    reading.needs_all = reading.needs_all || renames_columns;
    if (text_.at(next).is("final")) {
      reading.after = " FINAL";
      edit(text_.at(next++).text, "");
    }
    if (const Token& clause = text_.at(next);
        clause.is_any({"sample", "tablesample", "prewhere"})) {
      throw Error(ErrorCode::kNotAllowed,
                  fmt::format("{} cannot be used on {}, which the policy governs.",
                              to_upper(clause.text), table.name.text()),
                  "Use WHERE in its place.");
    }
    if (renames_columns || table.condition.empty()) return;
    const auto includes = [&](const std::string& name) {
      const auto column = std::ranges::find(table.columns, name, &GovernedColumn::name);
      return column != table.columns.end() && !column->treatment && column->is_in_star &&
             tables_.spelling().compares_safely(column->type) && !aliases_.contains(name) &&
             !admission_.aliases.contains(name);
    };
    EarlyConditions early = early_conditions(text_, use, {qualifier, includes}, tables_.dialect());
    // An engine moves only conditions below a filter. The barrier costs it a parallel plan.
    reading.needs_barrier = has_other_conditions_ || wheres_ > (early.are_all ? 1 : 0);
    if (reading.needs_barrier) reading.conditions = std::move(early.found);
  }

  const guard::Admission& admission_;
  const std::string& database_;
  const GovernedByName& governed_;
  const GovernedTables& tables_;
  sql::SqlText text_;
  std::vector<TableUse> uses_;
  sql::Edits edits_;
  sql::Edits proof_;
  std::set<std::string> names_;
  std::set<std::string> aliases_;
  std::multimap<std::string, std::size_t> definitions_;  // Where each WITH query's name stands.
  // The databases of the tables that have no alias, by their name.
  std::map<std::string, std::set<std::string>> homes_;
  int wheres_ = 0;
  bool has_other_conditions_ = false;
  bool has_star_ = false;
  bool is_recursive_ = false;
};

}  // namespace

Replacement replace_tables(const guard::Admission& admission, const std::string& database,
                           const GovernedByName& governed, const GovernedTables& tables) {
  return Replacer(admission, database, governed, tables).replace();
}

}  // namespace assay::warehouse
