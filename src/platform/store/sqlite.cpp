#include "platform/store/sqlite.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include "base/error.h"
#include "base/finally.h"

namespace assay::store {
namespace {

constexpr int kBusyMilliseconds = 10'000;

int bind(sqlite3_stmt* statement, int index, const Parameter& parameter) {
  if (const auto* integer = std::get_if<std::int64_t>(&parameter)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  const std::string_view text = std::get<std::string_view>(parameter);
  return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(),
                             SQLITE_STATIC, SQLITE_UTF8);
}

Record read_record(sqlite3_stmt* statement) {
  Record record;
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    if (sqlite3_column_type(statement, i) == SQLITE_INTEGER) {
      record.cells.emplace_back(sqlite3_column_int64(statement, i));
    } else {
      const unsigned char* text = sqlite3_column_text(statement, i);
      record.cells.emplace_back(std::string(text, text + sqlite3_column_bytes(statement, i)));
    }
  }
  return record;
}

}  // namespace

Sqlite::Sqlite(fs::path file) : file_(std::move(file)), connection_(nullptr, sqlite3_close_v2) {
  // SQLite would make the file readable by everyone. Its log files copy this mode.
  if (std::error_code ignored; file_ != kInMemory && !fs::exists(file_, ignored))
    open_file(file_, O_CREAT | O_WRONLY);
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(file_.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status);
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
}

std::vector<Record> Sqlite::run(std::string_view sql, Parameters parameters) {
  std::vector<Record> records;
  stream(sql, parameters, [&](Record record) { records.push_back(std::move(record)); });
  return records;
}

void Sqlite::stream(std::string_view sql, std::span<const Parameter> parameters,
                    const std::function<void(Record)>& reader) {
  const Statement statement(prepare(sql), sqlite3_reset);
  // A parameter left out would still point at the text of an earlier call.
  if (sqlite3_bind_parameter_count(statement.get()) != std::ssize(parameters)) {
    throw Error(ErrorCode::kInternal, "A statement was given the wrong number of parameters.");
  }
  int number = 0;
  for (const Parameter& parameter : parameters) {
    // To SQLite "$2" is a name, numbered by where it first stands.
    const std::string name = "$" + std::to_string(++number);
    check(bind(statement.get(), sqlite3_bind_parameter_index(statement.get(), name.c_str()),
               parameter));
  }
  int status = sqlite3_step(statement.get());
  for (; status == SQLITE_ROW; status = sqlite3_step(statement.get()))
    reader(read_record(statement.get()));
  if (status != SQLITE_DONE) check(status);
}

std::vector<Record> Sqlite::run_durably(std::string_view sql, Parameters parameters) {
  run_script("PRAGMA synchronous = FULL");
  const Finally relax([this] {
    sqlite3_exec(connection_.get(), "PRAGMA synchronous = NORMAL", nullptr, nullptr, nullptr);
  });
  return run(sql, parameters);
}

void Sqlite::run_script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Sqlite::transact(const std::function<void()>& work) {
  run("BEGIN IMMEDIATE");
  const Finally undo([this] {
    if (sqlite3_get_autocommit(connection_.get()) == 0)
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  });
  work();
  run("COMMIT");
}

std::string Sqlite::damage() {
  std::string verdict = run("PRAGMA integrity_check(1)").at(0).text(0);
  return verdict == "ok" ? "" : verdict;
}

void Sqlite::use_write_ahead_log() {
  // When two processes switch a new file at once, one fails without waiting for the other.
  constexpr int kPauseMilliseconds = 10;
  int status = SQLITE_BUSY;
  for (int waited = 0; status == SQLITE_BUSY && waited < kBusyMilliseconds;
       waited += kPauseMilliseconds) {
    if (waited > 0) sqlite3_sleep(kPauseMilliseconds);
    status =
        sqlite3_exec(connection_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
  }
  check(status);
  // A commit reaches the kernel, so it outlives the process, but waits for no disk.
  run_script("PRAGMA synchronous = NORMAL");
}

void Sqlite::leave_files_untouched() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

sqlite3_stmt* Sqlite::prepare(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                             &statement, nullptr));
    found = statements_.emplace(sql, Statement(statement, sqlite3_finalize)).first;
  }
  return found->second.get();
}

void Sqlite::check(int status) const {
  if (status == SQLITE_OK) return;
  throw Error(ErrorCode::kUnavailable,
              fmt::format("The store {} cannot be used: {}.", file_.string(),
                          sqlite3_errmsg(connection_.get())),
              status == SQLITE_CORRUPT || status == SQLITE_NOTADB
                  ? "It is damaged. Restore a backup into a new ASSAY_HOME."
              : status == SQLITE_CONSTRAINT
                  ? "This is a fault in assay. Please report it."
                  : "Check that its folder is writable and that its disk has room.");
}

}  // namespace assay::store
