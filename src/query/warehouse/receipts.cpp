#include "query/warehouse/receipts.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::warehouse {
namespace {

// Up to here, a row in a table is quicker to write than a file.
constexpr std::size_t kMaxInlineBytes = 16 << 10;
constexpr std::int64_t kExpiryMilliseconds = 60'000;
// Each expiry frees this part of the allowance, so that it need not run at every save.
constexpr std::int64_t kSlack = 16;

std::string blob_key(std::string_view id) {
  return fmt::format("results/{}", id);
}

// No caller's id has this form.
std::string shared_owner(const Caller& caller) {
  return "shared:" + caller.database_role;
}

// The most that any one of `sizes` may keep, if together they may keep `total`.
std::int64_t fair_share(std::vector<std::int64_t> sizes, std::int64_t total) {
  std::ranges::sort(sizes);
  for (std::int64_t left = std::ssize(sizes); const std::int64_t size : sizes) {
    if (size > total / left) return total / left;
    total -= size;
    --left;
  }
  return INT64_MAX;
}

Error missing(const std::string& id) {
  return {ErrorCode::kNotFound, fmt::format("There is no result {}.", abbreviate(id)),
          "Results that nothing cites expire. Run the query again."};
}

// In the order of engine::Shape.
constexpr auto kShapeNames =
    std::to_array<std::string_view>({"text", "bool", "integer", "float", "decimal", "date",
                                     "instant", "local time", "uuid", "bytes", "nested"});

// What the types' names leave out, and `using` needs to read the rows back.
json::Object encode_details(std::span<const engine::Column> columns) {
  json::Object details;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const engine::Column& column = columns[index];
    if (column.zone.empty() && !column.scale && column.postgres_type.empty() &&
        (column.has_clickhouse_type || column.shape == engine::Shape::kText))
      continue;
    details[std::to_string(index)] = {kShapeNames.at(static_cast<std::size_t>(column.shape)),
                                      column.zone, column.scale.value_or(-1), column.postgres_type};
  }
  return details;
}

void decode_details(const json::Object& details, std::span<engine::Column> columns) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const json::Value* detail = details.if_contains(std::to_string(index));
    if (detail == nullptr) continue;
    engine::Column& column = columns[index];
    column.shape = static_cast<engine::Shape>(
        std::ranges::find(kShapeNames, json::text_of(detail->at(0))) - kShapeNames.begin());
    column.zone = json::text_of(detail->at(1));
    if (const int scale = detail->at(2).to_number<int>(); scale >= 0) column.scale = scale;
    if (detail->as_array().size() > 3) column.postgres_type = json::text_of(detail->at(3));
  }
}

json::Object encode_meanings(std::span<const engine::Column> columns) {
  json::Object meanings;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const auto& [title, synonyms, unit] = columns[index].meaning;
    if (title.empty() && synonyms.empty() && unit.empty()) continue;
    meanings[std::to_string(index)] =
        json::Object{{"title", title}, {"synonyms", json::strings(synonyms)}, {"unit", unit}};
  }
  return meanings;
}

void decode_meanings(const json::Object& meanings, std::span<engine::Column> columns) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const json::Value* stored = meanings.if_contains(std::to_string(index));
    if (stored == nullptr) continue;
    engine::Meaning& meaning = columns[index].meaning;
    meaning.title = json::text_of(stored->at("title"));
    meaning.unit = json::text_of(stored->at("unit"));
    for (const json::Value& word : stored->at("synonyms").as_array())
      meaning.synonyms.emplace_back(json::text_of(word));
  }
}

json::Object encode_marks(std::span<const engine::Column> columns) {
  json::Object marks;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (!columns[index].pitfalls.empty()) marks[std::to_string(index)] = columns[index].pitfalls;
  }
  return marks;
}

void decode_marks(const json::Value& marks, std::span<engine::Column> columns) {
  for (std::size_t index = 0; marks.is_object() && index < columns.size(); ++index) {
    if (const json::Array* stored = json::member(marks, std::to_string(index)).if_array())
      columns[index].pitfalls = *stored;
  }
}

// Users' stores hold this shape: add to it, and never rename. The params and the inputs are kept as
// text, since they may already nest as deep as JSON is read.
std::string encode(const Receipt& receipt) {
  json::Object stored{{"sql", receipt.sql},
                      {"params", json::write(receipt.params)},
                      {"source", receipt.source},
                      {"database", receipt.database},
                      {"tables", json::strings(receipt.tables)},
                      {"columns", column_fields(receipt.columns, &engine::Column::name)},
                      {"types", column_fields(receipt.columns, &engine::Column::type)},
                      {"row_count", receipt.row_count},
                      {"truncated", receipt.truncated},
                      {"warnings", json::strings(receipt.warnings)},
                      {"elapsed_seconds", receipt.elapsed_seconds},
                      {"sha256", receipt.sha256},
                      {"origins", encode_origins(receipt.origins)},
                      {"details", encode_details(receipt.columns)}};
  if (!receipt.inputs.empty()) stored["using"] = json::write(receipt.inputs);
  if (!receipt.table_options.empty()) stored["table_options"] = receipt.table_options;
  if (!receipt.rules.empty()) stored["rules"] = json::strings(receipt.rules);
  if (receipt.has_model_names) stored["has_model_names"] = true;
  if (json::Object meanings = encode_meanings(receipt.columns); !meanings.empty())
    stored["meanings"] = std::move(meanings);
  if (json::Object marks = encode_marks(receipt.columns); !marks.empty())
    stored["pitfalls"] = std::move(marks);
  return json::write(stored);
}

Receipt decode(std::string_view encoded) {
  const json::Value stored = json::parse(encoded);
  const auto text = [&](std::string_view key) {
    return std::string(json::text_of(stored.at(key)));
  };
  const auto texts = [&](std::string_view key) {
    std::vector<std::string> items;
    for (const json::Value& item : stored.at(key).as_array())
      items.emplace_back(json::text_of(item));
    return items;
  };
  Receipt receipt{.sql = text("sql"),
                  .params = json::parse(text("params")).as_object(),
                  .source = text("source"),
                  .database = text("database"),
                  .tables = texts("tables"),
                  .row_count = stored.at("row_count").to_number<std::size_t>(),
                  .truncated = stored.at("truncated").as_bool(),
                  .warnings = texts("warnings"),
                  .elapsed_seconds = stored.at("elapsed_seconds").to_number<double>(),
                  .sha256 = text("sha256"),
                  .origins = decode_origins(json::member(stored, "origins"))};
  if (!stored.as_object().contains("origins"))
    receipt.origins = {of_first_source(origins_of(receipt).front())};
  const std::vector<std::string> types = texts("types");
  for (std::string& name : texts("columns"))
    receipt.columns.push_back({std::move(name), types.at(receipt.columns.size())});
  if (const json::Object* details = json::member(stored, "details").if_object())
    decode_details(*details, receipt.columns);
  if (const json::Object* meanings = json::member(stored, "meanings").if_object())
    decode_meanings(*meanings, receipt.columns);
  decode_marks(json::member(stored, "pitfalls"), receipt.columns);
  if (stored.as_object().contains("using")) receipt.inputs = json::parse(text("using")).as_object();
  if (const json::Object* options = json::member(stored, "table_options").if_object())
    receipt.table_options = *options;
  if (stored.as_object().contains("rules")) receipt.rules = texts("rules");
  receipt.has_model_names = json::member(stored, "has_model_names") == true;
  return receipt;
}

}  // namespace

void Receipts::save(const Result& result, const Caller& owner) {
  const Receipt& receipt = result.receipt;
  const std::string encoded = encode(receipt);
  const std::int64_t size = std::ssize(encoded) + std::ssize(result.rows);
  expire_if_due(size, owner.id);
  const bool in_blob = result.rows.size() > kMaxInlineBytes;
  // The record comes first: after a crash between the two it expires, where a lone blob never
  // would.
  store_.run(
      "INSERT INTO results (id, owner, created_at, size_bytes, cited, receipt, rows_in_blob, "
      "inline_rows) VALUES ($1, $2, $3, $4, 0, $5, $6, $7) ON CONFLICT (id) DO NOTHING",
      {receipt.id, owner.id, receipt.created_at, size, encoded, std::int64_t{in_blob},
       in_blob ? std::string_view("") : std::string_view(result.rows)});
  if (in_blob) store_.put_blob(blob_key(receipt.id), result.rows);
}

Result Receipts::load(const std::string& id, const Caller& caller) {
  const auto records = store_.run(
      "SELECT receipt, created_at, rows_in_blob, inline_rows FROM results "
      "WHERE id = $1 AND owner IN ($2, $4) AND (cited = 1 OR created_at >= $3)",
      {id, caller.id, oldest_kept(), shared_owner(caller)});
  if (records.empty()) throw missing(id);
  const store::Record& record = records.front();
  auto rows = record.integer(2) == 0 ? record.text(3) : store_.get_blob(blob_key(id));
  if (!rows) throw missing(id);
  Result result{decode(record.text(0)), std::move(*rows)};
  result.receipt.id = id;
  result.receipt.created_at = record.integer(1);
  // A power cut can leave a file short, and a short result must never pass for a whole one.
  if (sha256(rows_as_array(result.rows)) != result.receipt.sha256) {
    throw Error(ErrorCode::kUnavailable, fmt::format("The stored rows of {} are damaged.", id),
                "Run the query again.");
  }
  return result;
}

void Receipts::cite(const std::string& id, const Caller& caller) {
  const auto cited = store_.run(
      "UPDATE results SET cited = 1 WHERE id = $1 AND owner IN ($2, $4) AND (cited = 1 OR "
      "created_at >= $3) RETURNING id",
      {id, caller.id, oldest_kept(), shared_owner(caller)});
  if (cited.empty()) throw missing(id);
}

void Receipts::share(const std::string& id, const Caller& caller) {
  store_.run("UPDATE results SET cited = 1, owner = $3 WHERE id = $1 AND owner = $2",
             {id, caller.id, shared_owner(caller)});
}

void Receipts::remove(const std::string& id, const Caller& caller) {
  // No caller has the empty id, so the record is out of everyone's reach from here on.
  if (store_
          .run_durably("UPDATE results SET owner = '', inline_rows = '', size_bytes = 0 "
                       "WHERE id = $1 AND owner <> '' AND (owner = $2 OR $3 = 1) RETURNING id",
                       {id, caller.id, std::int64_t{caller.role == Role::kAdmin}})
          .empty())
    throw missing(id);
  store_.remove_blob(blob_key(id));
  store_.run("DELETE FROM results WHERE id = $1 AND cited = 0", {id});
}

Origins Receipts::origins(const std::string& id) {
  const auto found = store_.run("SELECT receipt FROM results WHERE id = $1", {id});
  return found.empty() ? Origins() : origins_of(decode(found.front().text(0)));
}

std::vector<std::string> Receipts::recent_ids(const Caller& caller, std::int64_t limit) {
  std::vector<std::string> ids;
  for (const store::Record& record : store_.run(
           "SELECT id FROM results WHERE cited IN (0, 1) AND created_at >= $1 AND owner = $2 "
           "ORDER BY created_at DESC LIMIT $3",
           {oldest_kept(), caller.id, limit})) {
    ids.push_back(record.text(0));
  }
  return ids;
}

std::vector<Receipt> Receipts::made_after(std::int64_t time) {
  std::vector<Receipt> receipts;
  for (const store::Record& record :
       store_.run("SELECT receipt, created_at FROM results WHERE cited = 0 AND created_at > $1 "
                  "ORDER BY created_at DESC LIMIT 2000",
                  {time})) {
    receipts.emplace_back(decode(record.text(0))).created_at = record.integer(1);
  }
  return receipts;
}

Receipts::Usage Receipts::usage() {
  const auto totals =
      store_.run("SELECT COUNT(*), CAST(COALESCE(SUM(size_bytes), 0) AS BIGINT) FROM results", {});
  return {totals.at(0).integer(0), totals.at(0).integer(1)};
}

std::int64_t Receipts::oldest_kept() const {
  return unix_milliseconds() - retention_.milliseconds;
}

void Receipts::expire_if_due(std::int64_t incoming_bytes, const std::string& owner) {
  const std::int64_t now = unix_milliseconds();
  const std::int64_t slack = retention_.bytes / kSlack;
  std::unique_lock lock(expiring_);
  bytes_since_expiry_ += incoming_bytes;
  if (bytes_since_expiry_ < slack && now - last_expiry_ < kExpiryMilliseconds) return;
  bytes_since_expiry_ = 0;
  last_expiry_ = now;
  lock.unlock();

  remove_blobs(store_.run(
      "DELETE FROM results WHERE cited = 0 AND created_at < $1 RETURNING id, rows_in_blob",
      {oldest_kept()}));
  std::map<std::string, std::int64_t> held = {{owner, incoming_bytes}};
  for (const store::Record& record :
       store_.run("SELECT owner, CAST(SUM(size_bytes) AS BIGINT) FROM results WHERE cited = 0 "
                  "GROUP BY owner",
                  {}))
    held[record.text(0)] += record.integer(1);
  std::vector<std::int64_t> sizes;
  sizes.reserve(held.size());
  for (const auto& [holder, bytes] : held) sizes.push_back(bytes);
  const std::int64_t share = fair_share(std::move(sizes), retention_.bytes - slack);
  for (const auto& [holder, bytes] : held) {
    if (bytes > share) trim(holder, bytes - share);
  }
}

void Receipts::trim(const std::string& owner, std::int64_t excess_bytes) {
  // From the oldest on, so that only the records that must go are added up one by one.
  const auto last_to_go = store_.run(
      "SELECT created_at FROM (SELECT created_at, SUM(size_bytes) OVER (ORDER BY created_at ROWS "
      "UNBOUNDED PRECEDING) AS total FROM results WHERE cited = 0 AND owner = $2) AS running "
      "WHERE total >= $1 LIMIT 1",
      {excess_bytes, owner});
  remove_blobs(store_.run(
      "DELETE FROM results WHERE cited = 0 AND created_at <= $1 AND owner = $2 RETURNING id, "
      "rows_in_blob",
      {last_to_go.empty() ? unix_milliseconds() : last_to_go.front().integer(0), owner}));
}

void Receipts::remove_blobs(const std::vector<store::Record>& deleted) {
  for (const store::Record& record : deleted) {
    if (record.integer(1) != 0) store_.remove_blob(blob_key(record.text(0)));
  }
}

}  // namespace assay::warehouse
