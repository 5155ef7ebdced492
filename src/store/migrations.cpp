#include "store/migrations.h"

#include <array>

namespace assay::store {
namespace {

// Users' stores have run these: add to the end, and never edit one.
constexpr auto kMigrations = std::to_array<std::string_view>({
    R"sql(
      CREATE TABLE results (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        created_at BIGINT NOT NULL,  -- Unix milliseconds
        size_bytes BIGINT NOT NULL,
        cited BIGINT NOT NULL,       -- 1 keeps it for ever
        receipt TEXT NOT NULL,       -- JSON: everything but the rows
        rows_in_blob BIGINT NOT NULL,
        inline_rows TEXT NOT NULL
      );
      CREATE INDEX results_by_age ON results (cited, created_at, size_bytes);
    )sql",
    R"sql(
      CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        process TEXT NOT NULL,       -- The presence of the one that runs it
        status TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,
        outcome TEXT NOT NULL        -- JSON: what it made, or its error
      );
      CREATE INDEX jobs_by_age ON jobs (created_at);
      CREATE TABLE saved_queries (
        owner TEXT NOT NULL,
        name TEXT NOT NULL,
        description TEXT NOT NULL,
        request TEXT NOT NULL,       -- JSON: sql, source, database and params
        created_at BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,
        PRIMARY KEY (owner, name)
      );
      CREATE TABLE exports (
        blob_key TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        request TEXT NOT NULL
      );
      CREATE TABLE scratch_tables (
        place TEXT NOT NULL,         -- Empty for a blob, else the scratch account's address
        name TEXT NOT NULL,
        owner TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        row_count BIGINT NOT NULL,
        request TEXT NOT NULL,
        history TEXT NOT NULL,       -- JSON: the tables that it was copied from, and its caveats
        PRIMARY KEY (place, name)
      );
      CREATE TABLE sandboxes (
        owner TEXT NOT NULL,
        id TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        used_at BIGINT NOT NULL,
        request TEXT NOT NULL,
        origins TEXT NOT NULL,       -- JSON: the tables that the request read
        snapshot TEXT NOT NULL,      -- JSON: each table's definition and blob
        PRIMARY KEY (owner, id)
      );
    )sql",
    R"sql(
      CREATE TABLE embeddings (
        id TEXT PRIMARY KEY,         -- SHA-256 of the endpoint, the model and the text
        created_at BIGINT NOT NULL,
        vector TEXT NOT NULL         -- Little-endian 32-bit floats, in hexadecimal
      );
      CREATE INDEX embeddings_by_age ON embeddings (created_at);
      CREATE TABLE private_tables (
        manifest TEXT PRIMARY KEY,   -- Its location
        names TEXT NOT NULL          -- JSON, as of its last good load
      );
    )sql",
    R"sql(
      CREATE TABLE charts (
        owner TEXT NOT NULL,
        number BIGINT NOT NULL,      -- The N of chart_N
        created_at BIGINT NOT NULL,
        chart TEXT NOT NULL,         -- JSON
        PRIMARY KEY (owner, number)
      );
      CREATE TABLE reports (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        title TEXT NOT NULL,
        mode TEXT NOT NULL,
        outcome TEXT NOT NULL,       -- JSON: what its author was told
        page TEXT NOT NULL           -- JSON: all that its file is made from
      );
      CREATE INDEX reports_by_owner ON reports (owner, created_at);
      CREATE TABLE steps (
        owner TEXT NOT NULL,
        analysis TEXT NOT NULL,
        at BIGINT NOT NULL,          -- Unix microseconds
        tool TEXT NOT NULL,
        microseconds BIGINT NOT NULL,
        succeeded BIGINT NOT NULL,
        facts TEXT NOT NULL          -- JSON
      );
      CREATE INDEX steps_by_owner ON steps (owner, at);
    )sql",
});

}  // namespace

std::span<const std::string_view> migrations() {
  return kMigrations;
}

}  // namespace assay::store
