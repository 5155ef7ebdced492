#include "query/warehouse/policy/governed_engine.h"

#include <fmt/core.h>

#include "query/engine/forwarding_engine.h"
#include "query/engine/hidden_values.h"
#include "query/warehouse/listed.h"

namespace assay::warehouse {
namespace {

using policy::Access;
using policy::TableView;
using policy::Treatment;
using sql::TableName;

constexpr std::string_view kUnreadableFile =
    "It cannot be read. The reason could quote what the policy hides; `assay doctor` gives it.";

// Whether a file's warning is about a column that some rule hides.
bool is_of_hidden_column(std::string_view warning, const Access& access) {
  const std::string lower = to_lower(warning);
  return std::ranges::any_of(access.rules(), [&](const policy::Rule& rule) {
    return std::ranges::any_of(rule.columns, [&](const auto& column) {
      return lower.find("column " + column.first + " stays text") != std::string::npos;
    });
  });
}

class KeylessSink final : public engine::ForwardingSink {
 public:
  KeylessSink(RowSink& next, const HashKey& key, const Access& access)
      : ForwardingSink(next), key_(key), access_(access) {}

  void begin(std::vector<engine::Column> columns) override {
    for (engine::Column& column : columns) column.name = key_.scrub(column.name);
    ForwardingSink::begin(std::move(columns));
  }
  void warn(std::string warning) override {
    if (!is_of_hidden_column(warning, access_)) ForwardingSink::warn(key_.scrub(warning));
  }

 private:
  const HashKey& key_;
  const Access& access_;
};

class GovernedEngine final : public engine::ForwardingEngine {
 public:
  GovernedEngine(std::unique_ptr<Engine> inner, std::shared_ptr<const GovernedTables> tables)
      : ForwardingEngine(std::move(inner)), tables_(std::move(tables)) {}

  void run(const engine::Query& query, engine::RowSink& sink, const CallContext& context) override {
    without_hidden(query, context, [&] {
      if (query.hides_values) {
        const auto access = tables_->access(context);
        KeylessSink keyless(sink, tables_->key(), *access);
        inner().run(query, keyless, context);
      } else {
        inner().run(query, sink, context);
      }
    });
  }

  engine::Status status(const CallContext& context) override {
    engine::Status status = inner().status(context);
    if (!tables_->are_files() || !(restricted(context) || hides_all_cells(context))) return status;
    if (!status.problems.empty()) {
      status.problems = {
          "Some files cannot be read. The reasons could quote what the policy hides; `assay "
          "doctor` gives them."};
    }
    return status;
  }

  std::optional<std::uint64_t> estimate_scan(const engine::Query& query,
                                             const CallContext& context) override {
    std::optional<std::uint64_t> bytes;
    without_hidden(query, context, [&] { bytes = inner().estimate_scan(query, context); });
    return bytes;
  }

  std::vector<engine::DatabaseSummary> databases(const CallContext& context) override {
    std::vector<engine::DatabaseSummary> all = inner().databases(context);
    if (!restricted(context)) return all;
    for (engine::DatabaseSummary& database : all)
      database.table_count = tables(database.name, context).names.size();
    return all;
  }

  engine::TableList tables(const std::string& database, const CallContext& context) override {
    const auto access = restricted(context);
    return access ? tables_->tables(*access, database, context) : inner().tables(database, context);
  }

  std::vector<engine::TableSummary> summarize(const std::string& database,
                                              std::span<const std::string> names,
                                              const CallContext& context) override {
    std::vector<engine::TableSummary> all = inner().summarize(database, names, context);
    for (engine::TableSummary& summary : all) {
      if (!summary.problem.empty() && hides_all_cells(context)) summary.problem = kUnreadableFile;
    }
    const auto access = restricted(context);
    if (!access) return all;
    const auto dependencies = tables_->all_dependencies(context);
    const Inheritance rules = tables_->inheritance(*access, *dependencies);
    for (engine::TableSummary& summary : all) {
      const TableName name{database, summary.name};
      const TableView view =
          rules.is_refused(name) ? TableView{.is_denied = true} : rules.view(name);
      if (view.hides_nothing()) continue;
      summary.bytes.reset();
      if (view.is_denied || !view.rows.empty()) summary.rows.reset();
      if (!summary.problem.empty()) summary.problem = kUnreadableFile;
    }
    return all;
  }

  engine::TableDescription describe(const TableName& table, const CallContext& context) override {
    const auto access = tables_->access(context);
    const TableView view = tables_->view(*access, table, context);
    const bool hides_cells = hides_all_cells(context);
    engine::TableDescription description;
    without_hidden({.tables = {table}}, context, [&] {
      if (!view.hides_nothing()) tables_->governed(*access, view, table, context);
      if (hides_cells) tables_->columns_of(*access, table, context);
      description = inner().describe(table, context);
    });
    if (hides_cells || (tables_->are_files() && !view.hides_nothing()))
      leave_out_cells(description, *access);
    if (!view.hides_nothing()) hide(description, view);
    return description;
  }

  std::vector<engine::TableOutline> outlines(const CallContext& context) override {
    std::vector<engine::TableOutline> all = inner().outlines(context);
    if (hides_all_cells(context)) {
      for (engine::TableOutline& outline : all) {
        for (engine::ColumnDescription& column : outline.columns) column.explanation.clear();
      }
    }
    const auto access = restricted(context);
    if (!access) return all;
    const auto dependencies = tables_->all_dependencies(context);
    const Inheritance rules = tables_->inheritance(*access, *dependencies);
    std::erase_if(all, [&](const auto& outline) { return rules.is_refused(outline.name); });
    for (engine::TableOutline& outline : all) hide(outline.columns, rules.view(outline.name));
    return all;
  }

  bool has_table(const TableName& table, const CallContext& context) override {
    const auto access = restricted(context);
    return inner().has_table(table, context) &&
           !(access &&
             tables_->inheritance(*access, *tables_->all_dependencies(context)).is_refused(table));
  }

 private:
  // Null when the policy hides nothing here from the caller.
  std::shared_ptr<const Access> restricted(const CallContext& context) const {
    auto access = tables_->access(context);
    return access->restricts(tables_->source()) ? access : nullptr;
  }

  // What is said of a file may quote a cell, which is a group of one.
  bool hides_all_cells(const CallContext& context) const {
    return tables_->are_files() &&
           tables_->access(context)->limits(tables_->source()).withholds_groups();
  }

  static void leave_out_cells(engine::TableDescription& description, const Access& access) {
    description.notes.clear();
    for (engine::ColumnDescription& column : description.columns) column.explanation.clear();
    for (const std::string& warning : std::exchange(description.warnings, {})) {
      std::string safe = engine::without_values(warning);
      if (!is_of_hidden_column(safe, access) && !contains(description.warnings, safe))
        description.warnings.push_back(std::move(safe));
    }
  }

  // Returns the names of the columns that it took out.
  std::vector<std::string> hide(std::vector<engine::ColumnDescription>& columns,
                                const TableView& view) const {
    std::vector<std::string> denied;
    if (view.hides_nothing()) return denied;
    const std::vector<GovernedColumn> treated = treat_columns(columns, view, dialect());
    for (std::size_t at = 0; at < columns.size(); ++at) {
      engine::ColumnDescription& column = columns[at];
      const std::optional<Treatment>& treatment = treated[at].treatment;
      if (treatment == Treatment::kDeny) denied.push_back(column.name);
      if (treatment || !view.rows.empty()) column.explanation.clear();
      if (!treatment) continue;
      column = {.name = column.name,
                .type = tables_->spelling().hidden_type(column.type),
                .default_kind = column.default_kind,
                .comment = (treatment == Treatment::kHash ? "Hashed" : "Masked") +
                           std::string(" by the policy. ") + column.comment};
      column.comment = trim(column.comment);
    }
    std::erase_if(columns, [&](const auto& column) { return contains(denied, column.name); });
    return denied;
  }

  void hide(engine::TableDescription& description, const TableView& view) const {
    const std::vector<std::string> denied = hide(description.columns, view);
    std::erase_if(description.notes, [&](const std::string& note) {
      return std::ranges::any_of(
          denied, [&](const std::string& name) { return note.find(name) != std::string::npos; });
    });
    std::string hidden = view.columns.empty() ? "" : "columns";
    if (!view.rows.empty()) hidden += hidden.empty() ? "rows" : " and rows";
    description.notes.push_back(
        fmt::format("Some {} are hidden from you by {}.", hidden, rules_text(view)));
  }

  template <class Work>
  void without_hidden(const engine::Query& query, const CallContext& context, Work work) {
    try {
      work();
    } catch (const engine::UnknownColumn& error) {
      if (query.hides_values) explain_missing(error.column(), query.tables, context);
      throw;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNotFound && restricted(context))
        check_listed(*this, query.tables, context);
      if (!query.hides_values) throw;
      const std::string message = tables_->key().scrub(error.what());
      throw Error(error.code(), message,
                  message.find("must appear in the GROUP BY") == std::string::npos
                      ? tables_->key().scrub(error.hint())
                      : "Add it to GROUP BY. Under the policy, a table's key does not stand for "
                        "its other columns.");
    }
  }

  // Throws if the column is denied, or if a rule's own column has gone.
  void explain_missing(const std::string& written, std::span<const TableName> read,
                       const CallContext& context) const {
    tables_->forget_columns();
    const auto access = tables_->access(context);
    const std::string wanted = written.substr(written.rfind('.') + 1);
    for (const TableName& table : read) {
      if (access->view(tables_->source(), table).is_denied) continue;
      const TableView view = tables_->view(*access, table, context);
      if (view.hides_nothing()) continue;
      const auto governed = tables_->governed(*access, view, table, context);
      for (const GovernedColumn& column : governed->columns) {
        if (column.treatment != Treatment::kDeny || !equals_ignoring_case(column.name, wanted))
          continue;
        TableView blamed = view;
        std::erase_if(blamed.rules, [](const policy::Rule* rule) { return rule->columns.empty(); });
        throw Error(ErrorCode::kNotAllowed,
                    fmt::format("The column {} of {} is denied to you by {}.", column.name,
                                table.text(), rules_text(blamed)),
                    "Leave it out. describe_table gives the columns that you may read.");
      }
    }
  }

  std::shared_ptr<const GovernedTables> tables_;
};

}  // namespace

std::unique_ptr<engine::Engine> make_governed_engine(std::unique_ptr<engine::Engine> inner,
                                                     std::shared_ptr<const GovernedTables> tables) {
  return std::make_unique<GovernedEngine>(std::move(inner), std::move(tables));
}

}  // namespace assay::warehouse
