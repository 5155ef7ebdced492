#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/engine/embedded/file_scans.h"
#include "query/engine/embedded/instances.h"
#include "query/engine/embedded/table_finder.h"

namespace assay::engine::embedded {

// Runs a query in an engine process that has been told of the query's tables. Thread-safe.
class QueryRunner {
 public:
  // All four must outlive it.
  QueryRunner(const Options& options, WorkFolder& folder, TableFinder& finder, FileScans& scans);

  // The tables of `query`, read if need be. Throws for one that is missing or unreadable. A copy
  // among `pinned` is used as it is. Files that are read in place show their changes regardless.
  LoadedTables load(const ServedTables& tables, const Query& query, const CallContext& context,
                    const LoadedTables& pinned = {});

  void run(const LoadedTables& pinned, const Query& query, RowSink& sink,
           const CallContext& context);

  // All that a reader of `table` should be warned of.
  std::vector<std::string> warnings(const ServedTables& tables, const LoadedTable& table,
                                    const Attachment& attachment, const CallContext& context);

  // The databases that may be named.
  std::vector<std::string> database_names(const ServedTables& tables) const;
  void check_database(const ServedTables& tables, const std::string& database) const;

  Instances& instances() { return instances_; }

 private:
  using Attachments = std::vector<std::shared_ptr<const Attachment>>;

  std::shared_ptr<Instance> start_instance();
  Error missing_from(const ServedTables& tables, const sql::TableName& wanted,
                     const CallContext& context);
  LoadedTables load_everything(const ServedTables& tables, RowSink& sink,
                               const CallContext& context);
  void run_once(const LoadedTables& pinned, const Query& query, RowSink& sink,
                const CallContext& context);
  void read_metered(Child& child, Request request, const LoadedTables& tables, RowSink& sink,
                    const Query& query, const CallContext& context);
  void read(Instance& instance, const Request& request, const LoadedTables& tables,
            const Attachments& attachments, RowSink& sink, const Query& query,
            const CallContext& context);

  const Options& options_;
  WorkFolder& folder_;
  TableFinder& finder_;
  FileScans& scans_;
  Instances instances_;
};

}  // namespace assay::engine::embedded
