#include "features/hook/confinement.h"

#include "base/routing.h"
#include "query/engine/forwarding_engine.h"
#include "query/warehouse/routed_source.h"

namespace assay::hook {
namespace {

// What of one source a caller may reach.
class Reach {
 public:
  explicit Reach(const warehouse::Source& source)
      : name_(source.name), scratch_(source.is_server() ? "" : source.scope.scratch) {}

  const std::string& name() const { return name_; }

  bool has_all(const CallContext& context) const {
    return !warehouse::is_routed_away(name_, context);
  }
  bool has(const std::string& database, const CallContext& context) const {
    return has_all(context) || (!scratch_.empty() && database == scratch_);
  }

  void check_any(const CallContext& context) const { require(has(scratch_, context), context); }
  void check(std::span<const sql::TableName> tables, bool reads_catalog,
             const CallContext& context) const {
    if (has_all(context)) return;
    const auto is_open = [&](const sql::TableName& table) {
      return sql::is_constant_table(table) || table.database == scratch_;
    };
    require(!scratch_.empty() && !reads_catalog && std::ranges::all_of(tables, is_open), context);
  }
  void require(bool holds, const CallContext& context) const {
    if (!holds) throw warehouse::routed_away(name_, context);
  }

 private:
  std::string name_;
  std::string scratch_;  // Empty for a server, where a function too can read data.
};

class RoutedEngine final : public engine::ForwardingEngine {
 public:
  explicit RoutedEngine(warehouse::Source& source)
      : ForwardingEngine(std::move(source.engine)), reach_(source) {}

  void run(const engine::Query& query, engine::RowSink& sink, const CallContext& context) override {
    reach_.check(query.tables, query.reads_catalog, context);
    without_others_names(context, [&] { inner().run(query, sink, context); });
  }

  std::optional<std::uint64_t> estimate_scan(const engine::Query& query,
                                             const CallContext& context) override {
    reach_.check(query.tables, query.reads_catalog, context);
    return without_others_names(context, [&] { return inner().estimate_scan(query, context); });
  }

  std::string default_database(const CallContext& context) override {
    reach_.check_any(context);
    const auto routing = routing_of(context);
    const bool is_chosen =
        routing && routing->target == reach_.name() && !routing->database.empty();
    return is_chosen ? routing->database : inner().default_database(context);
  }

  std::vector<engine::DatabaseSummary> databases(const CallContext& context) override {
    reach_.check_any(context);
    std::vector<engine::DatabaseSummary> all = inner().databases(context);
    std::erase_if(all, [&](const auto& database) { return !reach_.has(database.name, context); });
    return all;
  }

  engine::TableList tables(const std::string& database, const CallContext& context) override {
    reach_.require(reach_.has(database, context), context);
    engine::TableList list =
        without_others_names(context, [&] { return inner().tables(database, context); });
    if (!reach_.has_all(context)) list.problems.clear();
    return list;
  }

  std::vector<engine::TableSummary> summarize(const std::string& database,
                                              std::span<const std::string> tables,
                                              const CallContext& context) override {
    reach_.require(reach_.has(database, context), context);
    return without_others_names(context,
                                [&] { return inner().summarize(database, tables, context); });
  }

  engine::TableDescription describe(const sql::TableName& table,
                                    const CallContext& context) override {
    reach_.require(reach_.has(table.database, context), context);
    return without_others_names(context, [&] { return inner().describe(table, context); });
  }

  std::vector<engine::TableOutline> outlines(const CallContext& context) override {
    reach_.check_any(context);
    std::vector<engine::TableOutline> all = inner().outlines(context);
    if (reach_.has_all(context)) return all;
    std::erase_if(all,
                  [&](const auto& table) { return !reach_.has(table.name.database, context); });
    return all;
  }

  bool has_table(const sql::TableName& table, const CallContext& context) override {
    return reach_.has(table.database, context) && inner().has_table(table, context);
  }

  engine::Status status(const CallContext& context) override {
    reach_.require(reach_.has_all(context), context);
    return inner().status(context);
  }

 private:
  // For a name that it lacks, the engine suggests the nearest of all that it has.
  template <class Work>
  std::invoke_result_t<Work> without_others_names(const CallContext& context, Work work) const {
    try {
      return work();
    } catch (const engine::UnknownColumn&) {
      throw;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound || reach_.has_all(context)) throw;
      throw Error(error.code(), error.what(), "You may read only your own copies on this source.");
    }
  }

  Reach reach_;
};

class RoutedGuard final : public guard::Guard {
 public:
  explicit RoutedGuard(warehouse::Source& source)
      : inner_(std::move(source.guard)), reach_(source) {}

  guard::Admission admit(std::string_view sql, const std::string& database,
                         const CallContext& context) override {
    reach_.check_any(context);
    guard::Admission admission = inner_->admit(sql, database, context);
    reach_.check(admission.tables, admission.reads_catalog, context);
    return admission;
  }

  void check_text(std::string_view sql) const override { inner_->check_text(sql); }

 private:
  std::unique_ptr<Guard> inner_;
  Reach reach_;
};

}  // namespace

void heed_routing(warehouse::Source& source) {
  source.engine = std::make_unique<RoutedEngine>(source);
  source.guard = std::make_unique<RoutedGuard>(source);
}

}  // namespace assay::hook
