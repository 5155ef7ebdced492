#include "warehouse/privacy.h"

namespace assay::warehouse {
namespace {

using sql::TableName;

// The private tables of one source, at one moment.
struct Hidden {
  bool operator()(const TableName& table) const {
    return table.database != scratch && tables->hides(table, in_any_database);
  }

  // `engine` sees every table.
  void check(const TableName& table, engine::Engine& engine, const Control& control) const {
    if (tables->empty()) return;
    if ((*this)(table) || std::ranges::any_of(engine.ancestors(table, control), *this))
      throw private_table();
  }

  std::shared_ptr<const PrivateTables> tables;
  bool in_any_database;
  std::string_view scratch;
};

struct Veil {
  Hidden now(const Control& control) const {
    Hidden hidden{tables(control), in_any_database, scope.scratch};
    *scope.closes_catalogs = !hidden.tables->empty();
    return hidden;
  }

  PrivateTablesNow tables;
  bool in_any_database;
  sql::Scope scope;
};

class PrivateGuard final : public guard::Guard {
 public:
  PrivateGuard(std::unique_ptr<Guard> inner, engine::Engine& engine, Veil veil)
      : inner_(std::move(inner)), engine_(engine), veil_(std::move(veil)) {}

  guard::Admission admit(std::string_view sql, const std::string& database,
                         const Control& control) override {
    const Hidden hidden = veil_.now(control);
    guard::Admission admission = inner_->admit(sql, database, control);
    if (admission.reads_catalog && !hidden.tables->empty()) throw sql::closed_catalog();
    if (std::ranges::any_of(admission.types, hidden)) throw private_table();
    for (const TableName& table : admission.tables) {
      if (hidden.tables->is_closed(table)) throw sql::closed_catalog();
      hidden.check(table, engine_, control);
    }
    if (!hidden.tables->doubt.empty() && !admission.tables.empty())
      admission.warnings.push_back(hidden.tables->doubt);
    return admission;
  }

  void check_text(std::string_view sql) const override { inner_->check_text(sql); }

 private:
  std::unique_ptr<Guard> inner_;
  engine::Engine& engine_;
  Veil veil_;
};

// A plan, or a view's definition, names the tables behind a view.
class ScrubbingSink final : public engine::ForwardingSink {
 public:
  ScrubbingSink(RowSink& next, const PrivateTables& tables)
      : ForwardingSink(next), tables_(tables) {}

  bool prefers_row_binary() const override { return false; }
  bool row(std::span<engine::Cell> cells) override {
    for (engine::Cell& cell : cells) {
      if (!contains(cell.json, '"')) continue;
      json::Value value = json::parse(cell.json);
      tables_.scrub_strings(value);
      cell.json = json::write(value);
    }
    return ForwardingSink::row(cells);
  }

 private:
  const PrivateTables& tables_;
};

class PrivateEngine final : public engine::Engine {
 public:
  PrivateEngine(std::unique_ptr<Engine> inner, Veil veil)
      : inner_(std::move(inner)), veil_(std::move(veil)) {}

  std::string_view name() const override { return inner_->name(); }
  const engine::Dialect& dialect() const override { return inner_->dialect(); }
  std::string default_database(const Control& control) override {
    return inner_->default_database(control);
  }

  void run(const engine::Query& query, engine::RowSink& sink, const Control& control) override {
    discreetly(query.tables, control, [&] {
      if (query.is_select || query.tables.empty()) return inner_->run(query, sink, control);
      const Hidden hidden = veil_.now(control);
      ScrubbingSink scrubbing(sink, *hidden.tables);
      return inner_->run(query, hidden.tables->empty() ? sink : scrubbing, control);
    });
  }

  std::vector<engine::DatabaseSummary> databases(const Control& control) override {
    const bool hides_any = !veil_.now(control).tables->empty();
    std::vector<engine::DatabaseSummary> all = inner_->databases(control);
    for (engine::DatabaseSummary& database : all) {
      if (hides_any) database.table_count = tables(database.name, control).names.size();
    }
    return all;
  }

  engine::TableList tables(const std::string& database, const Control& control) override {
    const Hidden hidden = veil_.now(control);
    engine::TableList list = inner_->tables(database, control);
    std::erase_if(list.names, [&](const std::string& name) { return hidden({database, name}); });
    scrub(list.problems, hidden);
    return list;
  }

  std::vector<engine::TableSummary> summarize(const std::string& database,
                                              std::span<const std::string> tables,
                                              const Control& control) override {
    return inner_->summarize(database, tables, control);
  }

  engine::TableDescription describe(const TableName& table, const Control& control) override {
    const Hidden hidden = veil_.now(control);
    hidden.check(table, *inner_, control);
    engine::TableDescription description;
    discreetly({&table, 1}, control, [&] { description = inner_->describe(table, control); });
    scrub({&description.comment, 1}, hidden);
    scrub(description.notes, hidden);
    for (auto& column : description.columns) scrub({&column.comment, 1}, hidden);
    return description;
  }

  std::vector<engine::TableOutline> outlines(const Control& control) override {
    const Hidden hidden = veil_.now(control);
    std::vector<engine::TableOutline> all = inner_->outlines(control);
    std::erase_if(all, [&](const engine::TableOutline& table) { return hidden(table.name); });
    for (engine::TableOutline& table : all) {
      scrub({&table.comment, 1}, hidden);
      scrub({&table.definition, 1}, hidden);
      for (auto& column : table.columns) scrub({&column.comment, 1}, hidden);
    }
    return all;
  }

  bool has_table(const TableName& table, const Control& control) override {
    return !veil_.now(control)(table) && inner_->has_table(table, control);
  }

  engine::Status status(const Control& control) override {
    engine::Status status = inner_->status(control);
    scrub(status.problems, veil_.now(control));
    return status;
  }

 private:
  static void scrub(std::span<std::string> texts, const Hidden& hidden) {
    for (std::string& text : texts) text = hidden.tables->scrub(text);
  }

  // The engine would suggest private tables in place of one that is missing.
  void check_names(std::span<const TableName> wanted, const Control& control) {
    for (const TableName& table : wanted) {
      if (inner_->has_table(table, control)) continue;
      std::vector<TableName> known;
      for (const engine::DatabaseSummary& database : inner_->databases(control)) {
        for (std::string& name : tables(database.name, control).names)
          known.push_back({database.name, std::move(name)});
      }
      throw engine::missing_table(table, known);
    }
  }

  void discreetly(std::span<const TableName> tables, const Control& control,
                  const std::function<void()>& work) {
    try {
      work();
    } catch (const engine::UnknownColumn&) {
      throw;
    } catch (const Error& error) {
      const auto hidden = veil_.now(control).tables;
      if (hidden->empty()) throw;
      if (error.code() == ErrorCode::kNotFound) check_names(tables, control);
      throw Error(error.code(), hidden->scrub(error.what()), hidden->scrub(error.hint()));
    }
  }

  std::unique_ptr<Engine> inner_;
  Veil veil_;
};

}  // namespace

void keep_private(Source& source, const PrivateTablesNow& tables, bool in_any_database) {
  const Veil veil{tables, in_any_database, source.scope};
  // The guard goes on asking the engine itself, which sees every table.
  source.guard = std::make_unique<PrivateGuard>(std::move(source.guard), *source.engine, veil);
  source.engine = std::make_unique<PrivateEngine>(std::move(source.engine), veil);
  source.is_private = [veil](const TableName& table, const Control& control) {
    return veil.now(control)(table);
  };
}

}  // namespace assay::warehouse
