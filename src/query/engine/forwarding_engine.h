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
  void run(const Query& query, RowSink& sink, const Control& control) override {
    inner_->run(query, sink, control);
  }
  std::string default_database(const Control& control) override {
    return inner_->default_database(control);
  }
  std::vector<DatabaseSummary> databases(const Control& control) override {
    return inner_->databases(control);
  }
  TableList tables(const std::string& database, const Control& control) override {
    return inner_->tables(database, control);
  }
  std::vector<TableSummary> summarize(const std::string& database,
                                      std::span<const std::string> tables,
                                      const Control& control) override {
    return inner_->summarize(database, tables, control);
  }
  TableDescription describe(const sql::TableName& table, const Control& control) override {
    return inner_->describe(table, control);
  }
  std::vector<TableOutline> outlines(const Control& control) override {
    return inner_->outlines(control);
  }
  bool has_table(const sql::TableName& table, const Control& control) override {
    return inner_->has_table(table, control);
  }
  Status status(const Control& control) override { return inner_->status(control); }

 protected:
  Engine& inner() const { return *inner_; }

 private:
  std::unique_ptr<Engine> inner_;
};

}  // namespace assay::engine
