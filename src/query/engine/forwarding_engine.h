#pragma once

#include <memory>

#include "query/engine/engine.h"

namespace assay::engine {

// Passes every call on, for an engine that changes only some of them.
class ForwardingEngine : public Engine {
 public:
  explicit ForwardingEngine(std::unique_ptr<Engine> inner) : inner_(std::move(inner)) {}

  std::string_view name() const override { return inner_->name(); }
  const Dialect& dialect() const override { return inner_->dialect(); }
  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    inner_->run(query, sink, context);
  }
  std::optional<std::uint64_t> estimate_scan(const Query& query,
                                             const CallContext& context) override {
    return inner_->estimate_scan(query, context);
  }
  std::string default_database(const CallContext& context) override {
    return inner_->default_database(context);
  }
  std::vector<DatabaseSummary> databases(const CallContext& context) override {
    return inner_->databases(context);
  }
  TableList tables(const std::string& database, const CallContext& context) override {
    return inner_->tables(database, context);
  }
  std::vector<TableSummary> summarize(const std::string& database,
                                      std::span<const std::string> tables,
                                      const CallContext& context) override {
    return inner_->summarize(database, tables, context);
  }
  TableDescription describe(const sql::TableName& table, const CallContext& context) override {
    return inner_->describe(table, context);
  }
  std::vector<TableOutline> outlines(const CallContext& context) override {
    return inner_->outlines(context);
  }
  bool has_table(const sql::TableName& table, const CallContext& context) override {
    return inner_->has_table(table, context);
  }
  std::string table_version(const sql::TableName& table) override {
    return inner_->table_version(table);
  }
  std::vector<TablePart> table_parts(std::span<const sql::TableName> tables,
                                     const CallContext& context) override {
    return inner_->table_parts(tables, context);
  }
  Status status(const CallContext& context) override { return inner_->status(context); }

 protected:
  Engine& inner() const { return *inner_; }

 private:
  std::unique_ptr<Engine> inner_;
};

}  // namespace assay::engine
