#include "platform/store/migrations.h"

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
    R"sql(
      CREATE TABLE scratch_names (   -- A row outlasts its table
        place TEXT NOT NULL,
        name TEXT NOT NULL,
        database_role TEXT NOT NULL,
        process TEXT NOT NULL,       -- The presence of the one that is changing it, or empty
        PRIMARY KEY (place, name)
      );
      INSERT INTO scratch_names SELECT place, name, '', '' FROM scratch_tables;
      CREATE TABLE without_notes (owner TEXT PRIMARY KEY);
      CREATE TABLE activity (        -- The audit lines, where replicas share the store
        at BIGINT NOT NULL,
        line TEXT NOT NULL
      );
      CREATE INDEX activity_by_time ON activity (at);
      CREATE TABLE signing_keys (
        id BIGINT PRIMARY KEY,
        secret TEXT NOT NULL
      );
      CREATE TABLE accounts (
        kind TEXT NOT NULL,          -- token or user
        name TEXT NOT NULL,
        secret_hash TEXT NOT NULL,
        role TEXT NOT NULL,
        database_role TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        expires_at BIGINT NOT NULL,  -- 0 for never
        PRIMARY KEY (kind, name)
      );
      CREATE INDEX accounts_by_secret ON accounts (secret_hash);
      CREATE TABLE login_attempts (
        id TEXT PRIMARY KEY,
        address TEXT NOT NULL,
        name TEXT NOT NULL,
        at BIGINT NOT NULL
      );
      CREATE TABLE oauth_clients (
        id TEXT PRIMARY KEY,
        secret_hash TEXT NOT NULL,   -- Empty for a public client
        metadata TEXT NOT NULL,      -- JSON
        created_at BIGINT NOT NULL,
        used BIGINT NOT NULL         -- 1 once someone has signed in with it
      );
      CREATE TABLE oauth_grants (
        id TEXT PRIMARY KEY,
        client TEXT NOT NULL,
        name TEXT NOT NULL,
        is_proven BIGINT NOT NULL,   -- 0 for the shared password
        password_stamp TEXT NOT NULL,
        resource TEXT NOT NULL,
        expires_at BIGINT NOT NULL
      );
      CREATE TABLE oauth_tokens (
        hash TEXT PRIMARY KEY,
        kind TEXT NOT NULL,          -- code, access or refresh
        grant_id TEXT NOT NULL,
        expires_at BIGINT NOT NULL,
        used BIGINT NOT NULL,
        binding TEXT NOT NULL        -- Of a code: its challenge and its redirect
      );
      CREATE INDEX oauth_tokens_by_expiry ON oauth_tokens (expires_at);
    )sql",
    R"sql(
      CREATE TABLE turns (
        name TEXT PRIMARY KEY,
        process TEXT NOT NULL        -- The presence of the one whose turn it is
      );
      CREATE TABLE definitions (
        kind TEXT NOT NULL,          -- metric, cube or alert
        name TEXT NOT NULL,
        version BIGINT NOT NULL,
        created_at BIGINT NOT NULL,
        author TEXT NOT NULL,
        body TEXT NOT NULL,          -- JSON
        PRIMARY KEY (kind, name, version)
      );
      CREATE TABLE categories (
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        category TEXT NOT NULL,
        subcategory TEXT NOT NULL,
        PRIMARY KEY (kind, name)
      );
      CREATE TABLE snapshots (
        scratch_table TEXT PRIMARY KEY,
        cube_name TEXT NOT NULL,
        database_role TEXT NOT NULL,
        taken_at BIGINT NOT NULL,    -- 0 while it is being made or dropped
        version BIGINT NOT NULL,
        facts TEXT NOT NULL          -- JSON: its rows, columns and sources
      );
      CREATE INDEX snapshots_by_cube ON snapshots (cube_name, database_role, taken_at);
      CREATE TABLE attempts (        -- The latest run of each recurring job
        job TEXT PRIMARY KEY,
        at BIGINT NOT NULL,
        error TEXT NOT NULL
      );
      CREATE TABLE observations (
        id BIGINT PRIMARY KEY,
        metric TEXT NOT NULL,
        database_role TEXT NOT NULL,
        variant TEXT NOT NULL,       -- The params that differ from the defaults, or empty
        data_time BIGINT NOT NULL,
        body TEXT NOT NULL           -- JSON
      );
      CREATE INDEX observations_by_metric
        ON observations (metric, database_role, variant, data_time, id);
      CREATE TABLE proposals (
        id BIGINT PRIMARY KEY,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        status TEXT NOT NULL,
        proposer TEXT NOT NULL,
        revision BIGINT NOT NULL,
        shown BIGINT NOT NULL,       -- The revision that a reviewer last read, or -1
        body TEXT NOT NULL           -- JSON
      );
      CREATE TABLE alert_switches (
        rule TEXT NOT NULL,          -- Empty for all alerts
        name TEXT NOT NULL,          -- enabled, muted_until or tier
        value BIGINT NOT NULL,
        PRIMARY KEY (rule, name)
      );
      CREATE TABLE alert_states (
        rule TEXT PRIMARY KEY,
        revision BIGINT NOT NULL,
        pending BIGINT NOT NULL,
        state TEXT NOT NULL          -- JSON: its entities, and the notices not yet delivered
      );
      CREATE TABLE alert_events (
        id TEXT PRIMARY KEY,
        rule TEXT NOT NULL,
        at BIGINT NOT NULL,
        body TEXT NOT NULL           -- JSON
      );
      CREATE INDEX alert_events_by_time ON alert_events (at);
      CREATE TABLE alert_sweeps (
        id BIGINT PRIMARY KEY,
        body TEXT NOT NULL           -- JSON
      );
      CREATE TABLE documents (
        id BIGINT PRIMARY KEY,
        origin TEXT NOT NULL UNIQUE, -- SHA-256 of whose it is, its source and its address
        revision BIGINT NOT NULL UNIQUE,  -- Of all documents: each change takes the next
        shard TEXT NOT NULL,         -- Its audience and bucket; empty once it is removed
        facts TEXT NOT NULL,         -- JSON
        roles TEXT NOT NULL,         -- JSON
        exclusions TEXT NOT NULL,    -- JSON: a reason for each principal
        body TEXT NOT NULL
      );
      CREATE INDEX documents_by_shard ON documents (shard, id);
      CREATE TABLE dossiers (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,          -- such as research or story
        owner TEXT NOT NULL,
        revision BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,  -- Unix milliseconds
        body TEXT NOT NULL           -- JSON
      );
      CREATE INDEX dossiers_by_owner ON dossiers (kind, owner, updated_at);
      CREATE TABLE uploads (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        expires_at BIGINT NOT NULL,
        bytes BIGINT NOT NULL,
        content TEXT NOT NULL
      );
      CREATE TABLE dashboards (
        slug TEXT NOT NULL,
        version BIGINT NOT NULL,
        facts TEXT NOT NULL,         -- JSON
        files TEXT NOT NULL,         -- JSON: the text of each further file
        html TEXT NOT NULL,
        PRIMARY KEY (slug, version)
      );
      CREATE TABLE dashboard_notes (
        slug TEXT NOT NULL,
        version BIGINT NOT NULL,
        kind TEXT NOT NULL,          -- Its sources, or a thumbnail for one database role
        body TEXT NOT NULL,
        PRIMARY KEY (slug, version, kind)
      );
      CREATE TABLE dashboard_events (
        slug TEXT NOT NULL,
        at BIGINT NOT NULL,
        database_role TEXT NOT NULL,
        event TEXT NOT NULL          -- JSON
      );
      CREATE INDEX dashboard_events_by_time ON dashboard_events (slug, at);
      CREATE TABLE shared_reports (
        id TEXT PRIMARY KEY,
        database_role TEXT NOT NULL
      );
      CREATE TABLE browser_sessions (
        hash TEXT PRIMARY KEY,
        expires_at BIGINT NOT NULL,
        proof TEXT NOT NULL          -- JSON: a token's hash, or a password's stamp
      );
      CREATE TABLE scans (
  id TEXT PRIMARY KEY,
  owner TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  status TEXT NOT NULL,
  process TEXT NOT NULL,       -- The presence of the one that runs it
  run BIGINT NOT NULL,         -- Each resumption takes the next, and shuts out the one before
  is_cancelling BIGINT NOT NULL,
  note TEXT NOT NULL,
  spec TEXT NOT NULL,          -- JSON: all that is needed to go on
  addresses TEXT NOT NULL,     -- JSON: its lists of addresses
  progress TEXT NOT NULL,      -- JSON: what is left to read
  last_part TEXT NOT NULL      -- JSON: the rows that the table may still lack
);
CREATE INDEX scans_by_owner ON scans (owner, created_at);
CREATE TABLE document_grants (
        principal TEXT NOT NULL,
        role TEXT NOT NULL,
        PRIMARY KEY (principal, role)
      );
    )sql",
    R"sql(
      CREATE TABLE known_sources (
        id TEXT PRIMARY KEY,         -- Its name, a colon and a number
        name TEXT NOT NULL,
        locations TEXT NOT NULL      -- JSON: a server's address, or data files and folders
      );
      -- Each is empty in a record of an earlier format.
      ALTER TABLE definitions ADD COLUMN source_ids TEXT NOT NULL DEFAULT '';
      ALTER TABLE observations ADD COLUMN source_ids TEXT NOT NULL DEFAULT '';
      ALTER TABLE proposals ADD COLUMN source_ids TEXT NOT NULL DEFAULT '';
      ALTER TABLE alert_sweeps ADD COLUMN source_ids TEXT NOT NULL DEFAULT '';
      UPDATE observations SET source_ids = 'default:1' WHERE body LIKE '%"source":"default"%';
      UPDATE observations SET source_ids = 'local:1'
        WHERE body LIKE '%"source":"local"%' AND body NOT LIKE '%"scratch.%';
      -- A cube that names no source was made on the one that its snapshots name.
      UPDATE definitions SET source_ids = COALESCE((
          SELECT MIN(CASE WHEN facts LIKE '%"source":"default"%' THEN 'default:1'
                          WHEN facts LIKE '%"source":"local"%' THEN 'local:1' END)
          FROM snapshots WHERE cube_name = definitions.name AND facts NOT LIKE '%"cubes.%'), '')
        WHERE kind = 'cube' AND body LIKE '%"source":"","database"%';
      -- The order of a cube's snapshots, whatever the clock said.
      ALTER TABLE snapshots ADD COLUMN ordinal BIGINT NOT NULL DEFAULT 0;
      UPDATE snapshots SET ordinal = taken_at;
      CREATE INDEX snapshots_in_order ON snapshots (cube_name, database_role, ordinal);
      -- When it was replaced by a snapshot that has since been thinned out, or 0.
      ALTER TABLE snapshots ADD COLUMN thinned_from BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE exports ADD COLUMN size_bytes BIGINT NOT NULL DEFAULT 0;
      -- JSON: the statements that its rows came from
      ALTER TABLE exports ADD COLUMN origins TEXT NOT NULL DEFAULT '[]';
      CREATE TABLE revocations (id TEXT PRIMARY KEY);  -- Reads that a source refused when last asked
      CREATE TABLE watched_tables (  -- PostgreSQL tables that rows were read from
        source TEXT NOT NULL,
        database_role TEXT NOT NULL,
        table_id TEXT NOT NULL,
        name TEXT NOT NULL DEFAULT '',
        seen_at BIGINT NOT NULL DEFAULT 0,  -- When the role was last known to be able to read it
        PRIMARY KEY (source, database_role, table_id)
      );
      DROP INDEX results_by_age;
      CREATE INDEX results_by_age ON results (cited, created_at, size_bytes, owner);
      ALTER TABLE accounts ADD COLUMN generation BIGINT NOT NULL DEFAULT 1;
      CREATE TABLE account_names (   -- A row outlasts its account
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        generation BIGINT NOT NULL,  -- That of the next account to be added under this name
        PRIMARY KEY (kind, name)
      );
      CREATE TABLE link_epochs (
        subject TEXT PRIMARY KEY,    -- A caller's id, or a link's path
        epoch BIGINT NOT NULL        -- Each increase ends the links that were signed before it
      );
      CREATE TABLE table_options (
        source_ids TEXT NOT NULL,
        database_name TEXT NOT NULL,
        table_name TEXT NOT NULL,
        options TEXT NOT NULL,       -- JSON, as set_table_options takes them
        revision BIGINT NOT NULL,
        PRIMARY KEY (source_ids, database_name, table_name)
      );
      -- JSON: the call of a metric's tool that made it, or empty
      ALTER TABLE results ADD COLUMN question TEXT NOT NULL DEFAULT '';
      CREATE TABLE report_versions (
        id TEXT PRIMARY KEY,         -- The report's
        first_id TEXT NOT NULL,
        version BIGINT NOT NULL,
        recipe TEXT NOT NULL         -- JSON: its Markdown and the rest of what its author gave
      );
      CREATE INDEX report_versions_in_order ON report_versions (first_id, version);
      CREATE TABLE report_schedules (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        report_id TEXT NOT NULL,
        next_at BIGINT NOT NULL,
        body TEXT NOT NULL           -- JSON
      );
      CREATE TABLE scan_usage (      -- What a caller's statements have read, for daily_scan_gb
        caller TEXT NOT NULL,
        source TEXT NOT NULL,        -- Empty for the budget of all sources
        day BIGINT NOT NULL,         -- In UTC, since 1970
        bytes BIGINT NOT NULL,
        PRIMARY KEY (caller, source, day)
      );
    )sql",
});

}  // namespace

std::span<const std::string_view> migrations() {
  return kMigrations;
}

}  // namespace assay::store
