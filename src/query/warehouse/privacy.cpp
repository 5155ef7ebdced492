#include "query/warehouse/privacy.h"

#include "query/engine/forwarding_engine.h"
#include "query/warehouse/listed.h"
#include "query/warehouse/privacy_filter.h"

namespace assay::warehouse {
namespace {

using sql::TableName;

class PrivateGuard final : public guard::Guard {
 public:
  PrivateGuard(std::unique_ptr<Guard> inner, std::shared_ptr<const PrivacyFilter> filter)
      : inner_(std::move(inner)), filter_(std::move(filter)) {}

  guard::Admission admit(std::string_view sql, const std::string& database,
                         const CallContext& context) override {
    const PrivateTableSet named = filter_->by_name(context);
    const PrivateTables& listed = named.listed();
    guard::Admission admission = inner_->admit(sql, database, context);
    if (admission.reads_catalog && !listed.empty()) throw sql::closed_catalog();
    if (std::ranges::any_of(admission.types, named)) throw private_table();
    if (admission.tables.empty()) return admission;
    const PrivateTableSet hidden = filter_->now(admission.tables, context);
    for (const TableName& table : admission.tables) {
      if (listed.is_closed(table)) throw sql::closed_catalog();
      if (hidden(table)) throw hidden.refusal(table);
    }
    if (!listed.is_known) {
      admission.warnings.emplace_back(
          "The dbt manifest of another source has never loaded. system_status says why.");
    }
    return admission;
  }

  void check_text(std::string_view sql) const override { inner_->check_text(sql); }

 private:
  std::unique_ptr<Guard> inner_;
  std::shared_ptr<const PrivacyFilter> filter_;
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

class PrivateEngine final : public engine::ForwardingEngine {
 public:
  PrivateEngine(std::unique_ptr<Engine> engine, std::shared_ptr<const PrivacyFilter> filter)
      : ForwardingEngine(std::move(engine)), filter_(std::move(filter)) {}

  void run(const engine::Query& query, engine::RowSink& sink, const CallContext& context) override {
    without_private_names(query.tables, context, [&] {
      if (query.is_select || query.tables.empty()) return inner().run(query, sink, context);
      const auto listed = filter_->listed(context);
      ScrubbingSink scrubbing(sink, *listed);
      return inner().run(query, listed->empty() ? sink : scrubbing, context);
    });
  }

  std::vector<engine::DatabaseSummary> databases(const CallContext& context) override {
    const PrivateTableSet hidden = filter_->now({}, context);
    std::vector<engine::DatabaseSummary> all = inner().databases(context);
    if (hidden.listed().empty()) return all;
    for (engine::DatabaseSummary& database : all)
      database.table_count = shown(database.name, hidden, context).names.size();
    return all;
  }

  engine::TableList tables(const std::string& database, const CallContext& context) override {
    return shown(database, filter_->now({}, context), context);
  }

  engine::TableDescription describe(const TableName& table, const CallContext& context) override {
    const PrivateTableSet hidden = filter_->now({&table, 1}, context);
    if (hidden(table)) throw hidden.refusal(table);
    engine::TableDescription description;
    without_private_names({&table, 1}, context,
                          [&] { description = inner().describe(table, context); });
    scrub({&description.comment, 1}, hidden.listed());
    scrub(description.notes, hidden.listed());
    for (auto& column : description.columns) scrub({&column.comment, 1}, hidden.listed());
    return description;
  }

  std::vector<engine::TableOutline> outlines(const CallContext& context) override {
    const PrivateTableSet hidden = filter_->now({}, context);
    std::vector<engine::TableOutline> all = inner().outlines(context);
    std::erase_if(all, [&](const engine::TableOutline& table) { return hidden(table.name); });
    for (engine::TableOutline& table : all) {
      scrub({&table.comment, 1}, hidden.listed());
      scrub({&table.definition, 1}, hidden.listed());
      for (auto& column : table.columns) scrub({&column.comment, 1}, hidden.listed());
    }
    return all;
  }

  bool has_table(const TableName& table, const CallContext& context) override {
    return inner().has_table(table, context) && !filter_->now({&table, 1}, context)(table);
  }

  engine::Status status(const CallContext& context) override {
    engine::Status status = inner().status(context);
    scrub(status.problems, *filter_->listed(context));
    return status;
  }

 private:
  static void scrub(std::span<std::string> texts, const PrivateTables& listed) {
    for (std::string& text : texts) text = listed.scrub(text);
  }

  engine::TableList shown(const std::string& database, const PrivateTableSet& hidden,
                          const CallContext& context) {
    engine::TableList list = inner().tables(database, context);
    std::erase_if(list.names, [&](const std::string& name) { return hidden({database, name}); });
    scrub(list.problems, hidden.listed());
    return list;
  }

  void without_private_names(std::span<const TableName> tables, const CallContext& context,
                             const std::function<void()>& work) {
    try {
      work();
    } catch (const engine::UnknownColumn&) {
      throw;
    } catch (const Error& error) {
      const auto hidden = filter_->listed(context);
      if (hidden->empty()) throw;
      if (error.code() == ErrorCode::kNotFound) check_listed(*this, tables, context);
      throw Error(error.code(), hidden->scrub(error.what()), hidden->scrub(error.hint()));
    }
  }

  std::shared_ptr<const PrivacyFilter> filter_;
};

}  // namespace

void keep_private(Source& source, const PrivateTablesNow& tables, bool is_dbt_source) {
  const auto filter = std::make_shared<const PrivacyFilter>(source, tables, is_dbt_source);
  // The guard and the filter go on asking the engine itself, which sees every table.
  source.guard = std::make_unique<PrivateGuard>(std::move(source.guard), filter);
  source.engine = std::make_unique<PrivateEngine>(std::move(source.engine), filter);
  source.is_private = [filter](const TableName& table, const CallContext& context) {
    return filter->cached(context)(table);
  };
}

}  // namespace assay::warehouse
