#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "query/engine/embedded/child.h"
#include "query/engine/embedded/table_plan.h"
#include "query/sql/scope.h"

namespace assay::engine::embedded {

// An engine process and the tables that it has been told of. Thread-safe.
class Instance {
 public:
  // It may read the Parquet files that `listing` has in `scope` now, and no later ones.
  Instance(const fs::path& program, Setup setup, const files::Listing& listing,
           const sql::Scope& scope);

  Child& child() { return *child_; }

  // Landlock's rules follow the inode, so a replaced file needs a new process.
  bool may_read(const TableFile& file) const {
    return !file.is_link() || granted_.contains(file.stamp.inode);
  }

  // Drops the tables whose files are gone.
  void forget_removed(const std::shared_ptr<const files::Listing>& listing,
                      const CallContext& context);
  void add_database(const std::string& name, const CallContext& context);
  // Makes `name` read `file`. Throws QUERY_FAILED, naming the file, when the engine cannot.
  std::shared_ptr<const TablePlan> attach(const sql::TableName& name,
                                          const std::shared_ptr<const TableFile>& file,
                                          const CallContext& context);
  // Runs assay's own SQL to its end.
  void administer(const std::string& sql);

 private:
  struct Attached {
    std::shared_ptr<const TableFile> file;
    std::shared_ptr<const TablePlan> plan;
  };

  void create_database(const std::string& name, const CallContext& context);
  void create_table(const sql::TableName& name, const TableFile& file, const TablePlan& plan);
  void drop_raw_table(const Attached& table);

  std::set<Inode> granted_;
  std::unique_ptr<Child> child_;

  std::timed_mutex administering_;
  std::shared_ptr<const files::Listing> listing_;
  std::set<std::string> databases_;
  std::map<sql::TableName, Attached> attached_;
};

}  // namespace assay::engine::embedded
