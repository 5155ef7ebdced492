#pragma once

#include <memory>
#include <mutex>

#include "base/work_folder.h"
#include "query/engine/clickhouse/system_catalog.h"
#include "query/engine/embedded/launch.h"

namespace assay::engine::embedded {

class Child;

// A confined ClickHouse of one job's own, which sees none of the served files and may write its own
// tables. It starts on first need, and its tables and files end with it. Thread-safe.
class TemporaryEngine final : public clickhouse::SystemCatalog {
 public:
  // For the table functions file(), url() and s3(), as Setup has them.
  struct Access {
    std::vector<fs::path> readable;
    std::vector<std::string> hosts;
    fs::path kept_folder;
  };

  explicit TemporaryEngine(Launch launch, std::optional<Access> access = {});
  ~TemporaryEngine() override;

  // A file that both sides can write: its path here, and as an SQL string there.
  fs::path file(std::string_view name) { return files() / name; }
  static std::string quoted_file(std::string_view name);

  // assay's own SQL, with every right.
  std::vector<std::vector<std::string>> administer(std::string sql, const CallContext& context) {
    return fetch({.sql = std::move(sql), .may_write = true}, context);
  }

  // Whether its process has ended, and its tables with it.
  bool is_lost();

  std::string_view name() const override { return "embedded ClickHouse"; }
  void run(const Query& query, RowSink& sink, const CallContext& context) override;
  std::string default_database(const CallContext& /*context*/) override { return "default"; }
  Status status(const CallContext& /*context*/) override { return {}; }

 private:
  fs::path files() { return folder_.subfolder("process/files"); }
  Child& child();

  Launch launch_;
  std::optional<Access> access_;
  WorkFolder folder_;
  std::mutex starting_;
  std::timed_mutex administering_;
  std::unique_ptr<Child> child_;
};

}  // namespace assay::engine::embedded
