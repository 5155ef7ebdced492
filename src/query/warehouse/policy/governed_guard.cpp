#include "query/warehouse/policy/governed_guard.h"

#include <fmt/core.h>

#include "query/policy/applied.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/policy/replacement.h"

namespace assay::warehouse {
namespace {

using guard::Admission;
using guard::StatementKind;
using policy::Access;
using policy::Applied;
using policy::TableView;
using sql::TableName;

Error catalog_refusal() {
  return {ErrorCode::kNotAllowed,
          "SQL may not read the catalog here, since it tells of what the policy hides.",
          "Use find, list_databases, list_tables or describe_table."};
}

// A plan gives the counts and the statistics of hidden rows, and the key of the hashes.
void check_form(const Admission& admission, const GovernedTable& table) {
  const auto takes_statement = [](const std::string& function) {
    return is_one_of(to_lower(function), {"view", "viewexplain"});
  };
  if ((admission.kind != StatementKind::kSelect && admission.kind != StatementKind::kDescribe) ||
      std::ranges::any_of(admission.functions, takes_statement)) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("The policy governs {}, so only a plain SELECT may read it, and its "
                            "plan is not shown.",
                            table.name.text()),
                "describe_table gives its columns.");
  }
  // Under some settings, ClickHouse puts such a name in place of a subquery's own column.
  for (const std::string& name : admission.with_names) {
    if (!table.own_names.contains(name)) continue;
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("WITH may not define {}, since the policy of {} uses that name.",
                            abbreviate(name), table.name.text()),
                "Give it another name.");
  }
}

// Whether the lambda whose arrow is at `arrow` is an argument of a call, and has no alias.
bool is_nameless_lambda(const sql::SqlText& text, std::size_t arrow) {
  const int depth = text.at(arrow).depth;
  std::size_t open = arrow;
  for (; open > 0 && text.at(open).depth >= depth; --open) {
    if (text.at(open).depth == depth && text.at(open).is_any({"select", "with"})) return false;
  }
  std::size_t at = arrow;
  for (; at < text.tokens().size() && text.at(at).depth >= depth; ++at) {
    if (text.at(at).depth == depth && text.at(at).is_any({",", "as"})) break;
  }
  return depth > 0 && !text.at(at).is("as") &&
         (text.at(at).is(",") || text.at(open - 1).is("apply"));
}

// In ClickHouse, a lambda's name takes the place of a function in every subquery. One named
// `equals` would undo a row condition.
void refuse_named_lambdas(const sql::SqlText& text) {
  for (std::size_t at = 0; at < text.tokens().size(); ++at) {
    const bool is_call = to_lower(text.at(at).name) == "lambda" && text.at(at + 1).is("(");
    if (is_call || (text.at(at).is("->") && !is_nameless_lambda(text, at))) {
      throw Error(ErrorCode::kNotAllowed,
                  "A lambda may have no name in a statement on a table that the policy governs.",
                  "Write it where it is used, as in arrayMap(x -> x + 1, list).");
    }
  }
}

class GovernedGuard final : public guard::Guard {
 public:
  GovernedGuard(std::unique_ptr<Guard> inner, std::shared_ptr<const GovernedTables> tables)
      : inner_(std::move(inner)), tables_(std::move(tables)) {}

  Admission admit(std::string_view sql, const std::string& database,
                  const CallContext& context) override {
    Applied applied{.access = tables_->access(context)};
    Admission admission = inner_->admit(sql, database, context);
    if (applied.access->restricts(tables_->source())) govern(admission, database, applied, context);
    if (!applied.access->rules().empty() || !applied.access->limit_rules().empty())
      admission.policy = std::make_shared<const Applied>(std::move(applied));
    return admission;
  }

  void check_text(std::string_view sql) const override { inner_->check_text(sql); }

 private:
  void govern(Admission& admission, const std::string& database, Applied& applied,
              const CallContext& context) {
    const Access& access = *applied.access;
    if (admission.reads_catalog) throw catalog_refusal();
    check_functions(admission, access, context);
    GovernedByName governed;
    for (const TableName& name : admission.named_tables) {
      if (is_catalog_table(name, tables_->scope())) throw catalog_refusal();
      TableView view = tables_->view(access, name, context);
      if (!view.hides_nothing()) {
        const auto& table = governed[name] = tables_->governed(access, view, name, context);
        check_form(admission, *table);
        applied.lookups.insert(table->lookups.begin(), table->lookups.end());
        if (!table->effects.empty()) applied.effects[name] = table->effects;
      }
      if (!view.rules.empty()) applied.views[name] = std::move(view);
    }
    if (governed.empty()) return;

    if (!tables_->scope().has_schemas)
      refuse_named_lambdas(sql::SqlText(admission.sql, tables_->dialect()));
    Replacement replacement = replace_tables(admission, database, governed, *tables_);
    for (const TableName& name : inner_->admit(replacement.proof, database, context).named_tables) {
      if (admission.named_tables.contains(name) && !governed.contains(name)) continue;
      throw Error(
          ErrorCode::kNotAllowed,
          fmt::format("The policy governs {}, so it cannot be read in this form.", name.text()),
          "Name it after FROM or JOIN, and give no WITH query its name.");
    }
    applied.sql = std::move(replacement.sql);
  }

  void check_functions(const Admission& admission, const Access& access,
                       const CallContext& context) const {
    const auto is_governed = [&](const TableName& table) {
      if (is_catalog_table(table, tables_->scope())) throw catalog_refusal();
      return !tables_->view(access, table, context).hides_nothing();
    };
    for (const auto& [function, read] : admission.function_tables) {
      if (access.names_function(tables_->source(), function)) continue;
      if (read && std::ranges::none_of(*read, is_governed)) continue;
      throw Error(ErrorCode::kNotAllowed,
                  fmt::format("The function {} may reach what the policy hides, and no rule names "
                              "it.",
                              abbreviate(function)),
                  "Do without it. The operator can add a rule that names the function.");
    }
  }

  std::unique_ptr<Guard> inner_;
  std::shared_ptr<const GovernedTables> tables_;
};

}  // namespace

std::unique_ptr<guard::Guard> make_governed_guard(std::unique_ptr<guard::Guard> inner,
                                                  std::shared_ptr<const GovernedTables> tables) {
  return std::make_unique<GovernedGuard>(std::move(inner), std::move(tables));
}

}  // namespace assay::warehouse
