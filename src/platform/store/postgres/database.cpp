#include "platform/store/postgres/database.h"

#include "base/state_schema.h"
#include "base/text.h"

namespace assay::store::postgres {
namespace {

constexpr double kPatienceSeconds = 30;
// Someone wins each round, so this many are never needed.
constexpr int kMaxRounds = 1000;

// What only PostgreSQL needs, and so is no migration.
constexpr const char* kFoundation = R"sql(
  CREATE TABLE format (version BIGINT NOT NULL);
  INSERT INTO format VALUES (0);
  CREATE TABLE blobs (
    key TEXT COLLATE "C" NOT NULL,
    part BIGINT NOT NULL,
    written_at BIGINT NOT NULL,  -- Unix microseconds
    bytes BYTEA NOT NULL,
    PRIMARY KEY (key, part)
  ))sql";

bool has_format(Connection& connection) {
  return !connection
              .run(
                  "SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = $1 AND tablename = "
                  "'format'",
                  {kStateSchema})
              .empty();
}

}  // namespace

int Database::version(Connection& connection) const {
  if (!has_format(connection)) return 0;
  const std::int64_t found = connection.run("SELECT version FROM format").at(0).integer(0);
  if (found <= std::ssize(migrations_)) return static_cast<int>(found);
  throw Error(ErrorCode::kUnavailable,
              fmt::format("The shared store was written by a newer version of assay (format {}; "
                          "this version reads up to {}). It was left untouched.",
                          found, migrations_.size()),
              "Upgrade assay, or point ASSAY_STATE_URL at another database.");
}

// One transaction, so a failure or a crash leaves the store as it was.
void Database::migrate(Connection& connection) const {
  connection.run_script("BEGIN; SELECT pg_advisory_xact_lock(hashtext('assay migration'), 0)");
  // IF NOT EXISTS would need the right to make schemas even when it is there.
  if (connection.run("SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = $1", {kStateSchema})
          .empty())
    connection.run_script(fmt::format("CREATE SCHEMA {}", kStateSchema));
  if (!has_format(connection)) connection.run_script(kFoundation);
  // Texts then sort as they do in SQLite.
  for (const std::string_view step : migrations_.subspan(version(connection)))
    connection.run_script(replace_all(step, " TEXT ", " TEXT COLLATE \"C\" "));
  connection.run("UPDATE format SET version = $1", {std::ssize(migrations_)});
  connection.run_script("COMMIT");
}

void Database::use(const std::function<void(Connection&)>& work) {
  auto lease = pool_.acquire(CallContext().with_timeout(kPatienceSeconds));
  for (int round = 1;; ++round) {
    try {
      if (!lease.connection || !lease.connection->is_ready()) {
        auto made = std::make_unique<Connection>(address_, /*checks_pooler=*/!has_connected_);
        has_connected_ = true;
        if (version(*made) < std::ssize(migrations_)) migrate(*made);
        lease.connection = std::move(made);
      }
      work(*lease.connection);
      return;
    } catch (const Conflict&) {
      if (round == kMaxRounds) throw;
    } catch (const std::exception&) {
      // Its locks would otherwise last until its next use.
      if (lease.connection && !lease.connection->is_ready()) lease.connection.reset();
      throw;
    }
  }
}

std::vector<Record> Database::run(std::string_view sql, Parameters parameters, bool is_durable) {
  std::vector<Record> records;
  use([&](Connection& connection) {
    connection.set_durable(is_durable);
    records = connection.run(sql, parameters);
  });
  return records;
}

}  // namespace assay::store::postgres
