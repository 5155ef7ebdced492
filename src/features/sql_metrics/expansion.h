#pragma once

#include <map>
#include <set>

#include "features/snapshots/definitions.h"
#include "features/snapshots/resolver.h"
#include "features/sql_metrics/binding.h"
#include "features/sql_metrics/placeholders.h"

namespace assay::sql_metrics {

// How a metric is asked for.
struct Conditions {
  json::Object params;
  std::optional<std::int64_t> as_of;
  std::optional<std::int64_t> def_as_of;
  std::int64_t now = 0;   // One instant for all the statements of an answer.
  bool is_trial = false;  // A shift then reads the present: the past may not be there yet.
};

// A metric with every placeholder filled in.
struct Expansion {
  warehouse::QueryRequest value;
  std::map<std::string, std::int64_t>
      references;       // The metrics that it reads, with their versions.
  json::Object params;  // The values in force, by the names that a caller gives.
};

// The dialect in which `request` is read.
const engine::Dialect& dialect_for(const snapshots::Resolver& resolver,
                                   const warehouse::Warehouse& warehouse,
                                   const warehouse::QueryRequest& request);

// Expands one metric under one set of conditions. What it is given must outlive it.
class Expander {
 public:
  static constexpr std::size_t kMaxDepth = 16;

  // `root` stands for its name in every reference, so it may be a draft.
  Expander(const snapshots::Definitions& definitions, const snapshots::Resolver& resolver,
           const warehouse::Warehouse& warehouse, const snapshots::Version& root,
           const Conditions& conditions, const CallContext& context);

  Expansion value();
  // A statement that gives the verdict. Unless one of the metric's `columns` is named value, the
  // check also sees the headline under that name.
  warehouse::QueryRequest check(std::span<const std::string> columns, std::size_t headline);

  bool has_shifts() const { return has_shifts_; }
  // The params that the statements so far have read.
  const std::set<std::string>& used_params() const { return used_; }

 private:
  // Where a text is being expanded.
  struct Scope {
    std::vector<std::string> path;
    json::Object defaults;
    std::int64_t data_time = 0;
    bool is_check = false;
  };

  warehouse::QueryRequest request_for(const std::function<std::string(const Scope&)>& write);
  std::string expand(std::string_view sql, const json::Object& inputs, const Scope& scope);
  void note_tables(std::span<const sql::TableName> tables, const json::Object& inputs);
  std::string fill_param(const Placeholder& placeholder, const Scope& scope);
  std::string bind(const std::string& param, Binding binding);
  std::string fill_reference(const Placeholder& placeholder, const Scope& scope);
  // A part of the statement that is being written, as a statement of its own.
  warehouse::QueryRequest part(const std::string& sql) const;
  std::string value_column_of(const std::string& name, const std::string& sql) const;
  std::string pin(const std::string& sql, std::int64_t time) const;
  const snapshots::Version& version_of(const std::string& name);

  const snapshots::Definitions& definitions_;
  const snapshots::Resolver& resolver_;
  const warehouse::Warehouse& warehouse_;
  const snapshots::Version& root_;
  const snapshots::Definition definition_;
  const warehouse::Source& source_;
  const Conditions& conditions_;
  const CallContext& context_;
  std::map<std::string, snapshots::Version> versions_;
  std::set<std::string> used_;
  json::Object in_force_;
  bool has_shifts_ = false;
  json::Object meanings_;  // Of each table's bare name: its part of `using`, or null.

  // The members below are of the statement that is being written.
  const engine::Dialect* dialect_ = nullptr;  // Null in the pass that finds the dialect.
  json::Object bound_;
  std::map<std::string, std::string> placeholders_;
  std::size_t bytes_ = 0;
};

}  // namespace assay::sql_metrics
