#include "query/warehouse/sandbox/snapshot.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "query/engine/carried_pitfalls.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/copies/copier.h"

namespace assay::warehouse {
namespace {

using engine::embedded::TemporaryEngine;
using sql::clickhouse::quote_name;

constexpr std::string_view kFile = "table.native.lz4";

// Any change to a MergeTree makes a part with a new name.
constexpr const char* kTablesSql = R"sql(
  SELECT name, create_table_query, engine = 'View', ifNull(parts_seen, ''), ifNull(total_bytes, 0)
  FROM system.tables LEFT JOIN (
    SELECT table, toString(arraySort(groupArray((name, hash_of_all_files)))) AS parts_seen
    FROM system.parts WHERE database = 'default' AND active GROUP BY table) AS own ON own.table = name
  WHERE database = 'default' ORDER BY engine = 'View', metadata_modification_time, name)sql";

std::vector<Snapshot::Table> survey(TemporaryEngine& temporary, const CallContext& context) {
  std::vector<Snapshot::Table> tables;
  for (const auto& row : temporary.administer(kTablesSql, context)) {
    tables.push_back({.name = row.at(0),
                      .definition = row.at(1),
                      .blob_key = row.at(2) == "1" ? "" : random_id("sandboxes/"),
                      .contents = row.at(3).empty() ? "" : sha256(row.at(1) + row.at(3)),
                      .bytes = parse_number<std::uint64_t>(row.at(4)).value_or(0)});
  }
  return tables;
}

// With the MATERIALIZED ones, which * leaves out and which might be computed otherwise next time.
std::string stored_columns(TemporaryEngine& temporary, const std::string& table,
                           const CallContext& context) {
  std::vector<std::string> names;
  for (const auto& row : temporary.administer("DESCRIBE TABLE " + quote_name(table), context)) {
    if (!is_one_of(row.at(2), {"ALIAS", "EPHEMERAL"})) names.push_back(quote_name(row.at(0)));
  }
  return join(names, ", ");
}

}  // namespace

Snapshot Snapshot::take(TemporaryEngine& temporary, store::Store& store, const Snapshot& previous,
                        std::uint64_t max_bytes, const CallContext& context) {
  Snapshot snapshot{survey(temporary, context)};
  std::uint64_t total = 0;
  for (const Table& table : snapshot.tables) total += table.bytes;
  if (total > max_bytes) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The sandbox would hold more than {}. Nothing was changed.",
                            readable_size(max_bytes)),
                "Keep fewer rows or tables in it.");
  }
  try {
    for (Table& table : snapshot.tables) {
      if (table.blob_key.empty()) continue;
      const auto same = std::ranges::find(previous.tables, table.contents, &Table::contents);
      if (!table.contents.empty() && same != previous.tables.end()) {
        table = *same;
        continue;
      }
      temporary.administer(
          fmt::format(
              "INSERT INTO FUNCTION file({}, Native) SELECT {} FROM {} SETTINGS max_threads = 1",
              TemporaryEngine::quoted_file(kFile), stored_columns(temporary, table.name, context),
              quote_name(table.name)),
          context);
      table.row_count =
          count_of(temporary.administer("SELECT count() FROM " + quote_name(table.name), context));
      store.adopt_blob(table.blob_key, temporary.file(kFile));
    }
  } catch (const std::exception&) {
    snapshot.discard(store, previous);
    throw;
  }
  return snapshot;
}

void Snapshot::note_text_columns(TemporaryEngine& temporary, const TextColumns& columns,
                                 const CallContext& context) {
  for (Table& table : tables) table.text_columns.clear();
  if (columns.empty()) return;
  for (const auto& row : temporary.administer("SELECT table, name FROM system.columns WHERE "
                                              "database = 'default' AND type LIKE '%String%'",
                                              context)) {
    const auto table = std::ranges::find(tables, row.at(0), &Table::name);
    const auto column = std::ranges::find(columns, row.at(1), &TextColumn::name);
    if (table != tables.end() && column != columns.end()) table->text_columns.push_back(*column);
  }
}

TextColumns Snapshot::text_columns_for(std::string_view sql) const {
  TextColumns columns;
  for (const Table& table : tables) {
    const auto names_it = [&](const auto& token) {
      return token.is_name() && token.value() == table.name;
    };
    if (!table.text_columns.empty() &&
        std::ranges::any_of(sql::clickhouse::tokenize(sql), names_it))
      std::ranges::copy(table.text_columns, std::back_inserter(columns));
  }
  return columns;
}

void Snapshot::restore(TemporaryEngine& temporary, store::Store& store,
                       const CallContext& context) {
  for (const Table& table : tables) {
    temporary.administer(table.definition, context);
    if (table.row_count == 0) continue;
    if (!store.fetch_blob(table.blob_key)) {
      throw Error(ErrorCode::kUnavailable,
                  fmt::format("The sandbox's table {} is no longer stored. Most likely another "
                              "call changed the sandbox meanwhile. This one changed nothing.",
                              table.name),
                  "Call again.");
    }

    // A copy, since the engine process could write through a link.
    if (std::error_code error;
        !fs::copy_file(store.blob_file(table.blob_key), temporary.file(kFile), error)) {
      throw Error(
          ErrorCode::kUnavailable,
          fmt::format("The sandbox's table {} cannot be read: {}.", table.name, error.message()),
          "Call again.");
    }
    temporary.administer(
        fmt::format(
            "INSERT INTO {} ({}) SELECT * FROM file({}, Native) SETTINGS "
            "max_threads = 1, optimize_on_insert = 0, insert_allow_materialized_columns = 1",
            quote_name(table.name), stored_columns(temporary, table.name, context),
            TemporaryEngine::quoted_file(kFile)),
        context);
    fs::remove(temporary.file(kFile));
  }
  // The parts have new names here.
  for (const Table& loaded : survey(temporary, context))
    std::ranges::find(tables, loaded.name, &Table::name)->contents = loaded.contents;
}

void Snapshot::discard(store::Store& store, const Snapshot& kept) const {
  for (const Table& table : tables) {
    if (!table.blob_key.empty() &&
        std::ranges::count(kept.tables, table.blob_key, &Table::blob_key) == 0)
      store.remove_blob(table.blob_key);
  }
}

// Users' stores hold this shape: add to it, and never rename.
std::string Snapshot::encode() const {
  json::Array entries;
  for (const Table& table : tables) {
    entries.push_back(json::Object{{"name", table.name},
                                   {"definition", table.definition},
                                   {"blob_key", table.blob_key},
                                   {"row_count", table.row_count},
                                   {"bytes", table.bytes},
                                   {"text_columns", encode_text_columns(table.text_columns)},
                                   {"pitfalls", engine::encode_pitfalls(table.pitfalls)}});
    if (table.amounts) entries.back().as_object()["amounts"] = *table.amounts;
  }
  return json::write(entries);
}

Snapshot Snapshot::decode(std::string_view encoded) {
  Snapshot snapshot;
  const json::Value entries = json::parse(encoded);
  for (const json::Value& entry : entries.as_array()) {
    const auto text = [&](std::string_view key) {
      return std::string(json::text_of(entry.at(key)));
    };
    snapshot.tables.push_back(
        {.name = text("name"),
         .definition = text("definition"),
         .blob_key = text("blob_key"),
         .row_count = entry.at("row_count").to_number<std::uint64_t>(),
         .bytes = entry.at("bytes").to_number<std::uint64_t>(),
         .text_columns = text_columns_in(entry),
         .pitfalls = engine::decode_pitfalls(json::member(entry, "pitfalls"))});
    if (const json::Object* amounts = json::member(entry, "amounts").if_object())
      snapshot.tables.back().amounts = *amounts;
  }
  return snapshot;
}

}  // namespace assay::warehouse
