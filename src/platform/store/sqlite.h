#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "platform/store/store.h"

struct sqlite3;
struct sqlite3_stmt;

namespace assay::store {

// One connection, for one thread at a time. Throws UNAVAILABLE.
class Sqlite {
 public:
  static constexpr const char* kInMemory = ":memory:";

  explicit Sqlite(fs::path file);

  std::vector<Record> run(std::string_view sql, Parameters parameters = {});
  // Runs a statement, and gives `reader` a row at a time. `reader` may be empty for a statement
  // that gives none.
  void stream(std::string_view sql, std::span<const Parameter> parameters,
              const std::function<void(Record)>& reader);
  // As run(), but it waits for the disk.
  std::vector<Record> run_durably(std::string_view sql, Parameters parameters);
  void run_script(const std::string& sql);
  // Commits all that `work` writes, or none of it.
  void transact(const std::function<void()>& work);

  // What is wrong with the file, or nothing. It reads every page.
  std::string damage();

  // Switches the file to write-ahead logging, which lets processes read while one writes.
  void use_write_ahead_log();
  // Keeps closing from folding the log into the file.
  void leave_files_untouched();

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  sqlite3_stmt* prepare(std::string_view sql);
  void check(int status) const;

  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>> statements_;
};

}  // namespace assay::store
