#pragma once

#include <string>
#include <vector>

#include "warehouse/receipts.h"
#include "warehouse/source.h"

namespace assay::warehouse {

struct Limits {
  double timeout_seconds = 0;
  std::size_t max_rows = 0;
  std::size_t reply_bytes = 0;
};

// Empty names mean the defaults.
struct QueryRequest {
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
};

// A request that the guard has passed. Only a Warehouse can make one, and it runs nothing else.
class Admitted {
 public:
  std::vector<std::string> tables() const;

 private:
  friend class Warehouse;
  Admitted() = default;

  const Source* source_ = nullptr;
  QueryRequest request_;  // With its names resolved.
  std::vector<engine::Parameter> parameters_;
  guard::Admission admission_;
  Control control_;  // The time limit runs from the start of admission.
  Stopwatch stopwatch_;
};

// The one road to data: guard, engine, caps, receipt. Thread-safe.
class Warehouse {
 public:
  // The first source is the default.
  Warehouse(std::vector<Source> sources, Receipts& receipts, Limits limits)
      : sources_(std::move(sources)), receipts_(receipts), limits_(limits) {}

  Admitted admit(QueryRequest request, const Control& control) const;

  // These store the result before they return it.
  Result execute(const Admitted& query, std::size_t max_rows, const Caller& caller) const;
  Result explain(const Admitted& query, const Caller& caller) const;
  // Throws what running it would, as far as names and types decide that.
  void dry_run(const Admitted& query) const;

  // The default one for an empty name. Throws NOT_FOUND.
  const Source& source(const std::string& name) const;
  const std::vector<Source>& sources() const { return sources_; }
  Receipts& receipts() const { return receipts_; }
  const Limits& limits() const { return limits_; }
  // `control`, ending at the time limit for a query.
  Control timed(const Control& control) const {
    return control.with_timeout(limits_.timeout_seconds);
  }

 private:
  struct Statement {
    std::string to_run;
    std::string to_record;
    bool is_select = false;
  };

  Result collect(const Admitted& query, Statement statement, std::size_t max_rows,
                 const Caller& caller) const;
  void run(const Admitted& query, std::string sql, bool is_select, engine::RowSink& sink) const;

  std::vector<Source> sources_;
  Receipts& receipts_;
  Limits limits_;
};

}  // namespace assay::warehouse
