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

class KeylessSink final : public engine::ForwardingSink {
 public:
  KeylessSink(RowSink& next, const HashKey& key) : ForwardingSink(next), key_(key) {}

  void begin(std::vector<engine::Column> columns) override {
    for (engine::Column& column : columns) column.name = key_.scrub(column.name);
    ForwardingSink::begin(std::move(columns));
  }
  void warn(std::string warning) override { ForwardingSink::warn(key_.scrub(warning)); }

 private:
  const HashKey& key_;
};

class GovernedEngine final : public engine::ForwardingEngine {
 public:
  GovernedEngine(std::unique_ptr<Engine> inner, std::shared_ptr<const GovernedTables> tables)
      : ForwardingEngine(std::move(inner)), tables_(std::move(tables)) {}

  void run(const engine::Query& query, engine::RowSink& sink, const CallContext& context) override {
    KeylessSink keyless(sink, tables_->key());
    without_hidden(query, context,
                   [&] { inner().run(query, query.hides_values ? keyless : sink, context); });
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
    engine::TableList list = inner().tables(database, context);
    const auto access = restricted(context);
    if (!access) return list;
    const auto dependencies = tables_->all_dependencies(context);
    const Inheritance rules = tables_->inheritance(*access, *dependencies);
    std::erase_if(list.names,
                  [&](const std::string& name) { return rules.is_refused({database, name}); });
    return list;
  }

  std::vector<engine::TableSummary> summarize(const std::string& database,
                                              std::span<const std::string> names,
                                              const CallContext& context) override {
    std::vector<engine::TableSummary> all = inner().summarize(database, names, context);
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
    const auto access = restricted(context);
    if (!access) return inner().describe(table, context);
    const TableView view = tables_->view(*access, table, context);
    engine::TableDescription description;
    without_hidden({.tables = {table}}, context, [&] {
      if (!view.hides_nothing()) tables_->governed(*access, view, table, context);
      description = inner().describe(table, context);
    });
    if (!view.hides_nothing()) hide(description, view);
    return description;
  }

  std::vector<engine::TableOutline> outlines(const CallContext& context) override {
    std::vector<engine::TableOutline> all = inner().outlines(context);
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
      return tables_->are_files() || std::ranges::any_of(denied, [&](const std::string& name) {
               return note.find(name) != std::string::npos;
             });
    });
    if (tables_->are_files() && !description.warnings.empty())
      description.warnings = {std::string(engine::kHiddenFileWarning)};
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
      throw Error(error.code(), tables_->key().scrub(error.what()),
                  tables_->key().scrub(error.hint()));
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
        throw Error(ErrorCode::kNotAllowed,
                    fmt::format("The column {} of {} is denied to you by {}.", column.name,
                                table.text(), rules_text(view)),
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
