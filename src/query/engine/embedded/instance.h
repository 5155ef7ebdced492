#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "query/engine/embedded/attachment.h"
#include "query/engine/embedded/child.h"

namespace assay::engine::embedded {

// An engine process and the tables that it has been told of. Thread-safe.
class Instance {
 public:
  // It may read the Parquet files of the permitted ones of `tables`, and no later ones.
  Instance(const fs::path& program, Setup setup, const ServedTables& tables);

  Child& child() { return *child_; }
  // The process's current folder.
  const fs::path& folder() const { return folder_; }

  // Landlock's rules follow the inode, so a replaced file needs a new process.
  bool may_read(const LoadedTable& table) const;

  // Drops the tables that may be gone, so that no statement reaches one past the guard.
  void forget_removed(const std::shared_ptr<const ServedTables>& tables,
                      const CallContext& context);
  void add_database(const std::string& name, const CallContext& context);
  // Makes the table's name read it. Throws QUERY_FAILED, naming the file, when the engine cannot.
  std::shared_ptr<const Attachment> attach(const LoadedTable& table, const CallContext& context);
  // Runs assay's own SQL to its end.
  void administer(const std::string& sql);

 private:
  struct Attached {
    LoadedTable table;
    std::shared_ptr<const Attachment> attachment;
  };

  void create_database(const std::string& name);
  void drop(const sql::TableName& name);
  void drop_helpers(const Attachment& attachment);

  fs::path folder_;
  std::set<Inode> granted_;
  std::unique_ptr<Child> child_;

  std::timed_mutex administering_;
  std::shared_ptr<const ServedTables> tables_;
  std::set<std::string> databases_;
  std::map<sql::TableName, Attached> attached_;
  std::set<sql::TableName> inner_;  // The sheets and later tables among `attached_`.
};

}  // namespace assay::engine::embedded
