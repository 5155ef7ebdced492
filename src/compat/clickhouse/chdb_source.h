#pragma once

#include <mutex>
#include <set>

#include "base/file_stamp.h"
#include "compat/clickhouse/outside_reads.h"
#include "query/engine/embedded/temporary_engine.h"
#include "query/warehouse/warehouse.h"

namespace assay::compat::clickhouse {

// An embedded ClickHouse that reads through file(), url() and s3(). Its process can open only the
// files that queries have been allowed. Thread-safe, one query at a time.
class ChdbSource {
 public:
  struct Options {
    engine::embedded::Launch launch;
    OutsideReads reads;
    fs::path kept_folder;  // A chDB folder of the user's, whose tables can be read too.
    sql::Scope scope;
  };

  ChdbSource(const warehouse::Warehouse& warehouse, Options options)
      : warehouse_(warehouse), options_(std::move(options)) {}

  warehouse::Result execute(const std::string& sql, const Caller& caller,
                            const CallContext& context);

 private:
  void grant(const std::vector<fs::path>& files);

  const warehouse::Warehouse& warehouse_;
  Options options_;
  std::timed_mutex mutex_;
  warehouse::Source source_;
  engine::embedded::TemporaryEngine* temporary_ = nullptr;
  std::set<fs::path> readable_;
  std::set<Inode> granted_;
};

}  // namespace assay::compat::clickhouse
