#include <algorithm>

#include "base/time.h"
#include "platform/backup/endpoint.h"
#include "platform/store/blob_files.h"
#include "platform/store/postgres/connection.h"

namespace assay::backup {
namespace {

class SharedSide final : public BackupEndpoint {
 public:
  SharedSide(const std::string& address, Use use) : connection_(address, /*checks_pooler=*/true) {
    connection_.run_script(use == Use::kRead ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                             : "BEGIN");
  }

  int format() override {
    if (connection_.run("SELECT 1 WHERE pg_catalog.to_regclass('format') IS NOT NULL").empty())
      return 0;
    return static_cast<int>(connection_.run("SELECT version FROM format").at(0).integer(0));
  }

  void read_rows(const Table& table, const RowReader& reader) override {
    stream(table.selection(), reader);
  }

  void read_blobs(const PartReader& reader) override {
    stream("SELECT key, part, bytes FROM blobs ORDER BY key, part",
           [&](const store::Record& row) { reader(row.text(0), row.integer(1), row.text(2)); });
  }

  // A transaction keeps each blob whole, so one that is not there was never written.
  std::optional<Register> blob_register() override { return Register(); }

  void add_row(const Table& table, const store::Record& row) override {
    connection_.run_with(table.insertion(), parameters_of(row));
  }

  void add_part(const std::string& key, std::int64_t part, std::string_view bytes) override {
    store::BlobFiles({}).path_of(key);
    connection_.run("INSERT INTO blobs (key, part, written_at, bytes) VALUES ($1, $2, $3, $4)",
                    {key, part, written_at_}, bytes);
  }

  void commit() override { connection_.run_script("COMMIT"); }

 private:
  // A few at a time, since a row can be a whole report.
  void stream(const std::string& sql, const RowReader& reader) {
    connection_.run_script("DECLARE walk NO SCROLL CURSOR FOR " + sql);
    // A prepared statement keeps its columns, so each cursor needs a text of its own.
    const std::string fetch = "FETCH 16 FROM walk -- " + sql;
    for (auto rows = connection_.run(fetch); !rows.empty(); rows = connection_.run(fetch))
      std::ranges::for_each(rows, reader);
    connection_.run_script("CLOSE walk");
  }

  store::postgres::Connection connection_;
  std::int64_t written_at_ = unix_milliseconds() * 1000;
};

}  // namespace

std::unique_ptr<BackupEndpoint> open_shared(const std::string& address, Use use) {
  return std::make_unique<SharedSide>(address, use);
}

}  // namespace assay::backup
