#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "platform/store/source_ids.h"
#include "query/files/table_options.h"
#include "query/sources/settings.h"

namespace assay::sources {

// The options of the files' tables: those of the settings, and over them those that were stored for
// these data files and folders. Thread-safe.
class TableOptionsStore {
 public:
  using Edit = std::function<files::TableOptions(const files::TableOptions& stored)>;

  // Nothing is opened until first use.
  TableOptionsStore(const Settings& settings, store::Store& store);

  // As any process has last left them. It gives the same pointer while they are unchanged, for the
  // price of one small read of the store.
  std::shared_ptr<const files::OptionsByTable> current();
  // What current() would give if `stored` were stored for `table`.
  files::OptionsByTable with(const sql::TableName& table, const files::TableOptions& stored);

  // Stores what `edit` makes of a table's stored options, durably. It calls `edit` again if another
  // change came between.
  void change(const sql::TableName& table, const Edit& edit);

 private:
  struct Stored {
    files::TableOptions options;
    std::int64_t revision = 0;
  };

  std::map<sql::TableName, Stored> load();
  files::OptionsByTable over_configured(const std::map<sql::TableName, Stored>& stored) const;

  store::Store& store_;
  store::SourceIds ids_;
  files::OptionsByTable configured_;

  std::mutex mutex_;
  std::shared_ptr<const files::OptionsByTable> current_;
  std::int64_t revisions_ = 0;  // The sum of all rows' when `current_` was loaded.
  Stopwatch since_loading_;
};

// The tables that a name in the setting table_options may mean, since a file's name can hold a dot.
std::vector<sql::TableName> tables_named(const std::string& name);

}  // namespace assay::sources
