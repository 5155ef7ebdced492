#include "platform/backup/inspection.h"

#include <thread>

#include "base/error.h"
#include "base/json_record.h"
#include "base/text.h"

namespace assay::backup {
namespace {

constexpr std::string_view kParquetEnd = "PAR1";

}  // namespace

Inspection::Inspection(BackupEndpoint& store) {
  const std::optional<Register> written = store.blob_register();
  expect_those_of_records(store, written.has_value());
  for (const auto& [key, entry] : written.value_or(Register())) {
    // A report's file is written again from its record.
    if (key.starts_with("reports/") || (entry.sha256.empty() && !expected_.contains(key))) continue;
    Expected& expected = expected_[key];
    if (!entry.sha256.empty()) expected = {entry.sha256};
    expected.must_exist = true;
    expected.bytes = entry.bytes;
  }
}

// The record of a result or an export comes before its blob, and a crash between the two is no
// damage. Only a register, or a citation, shows that the blob was written.
void Inspection::expect_those_of_records(BackupEndpoint& store, bool has_register) {
  using store::Record;
  // A result with no owner has been deleted, and keeps only its receipt.
  store.read_rows(
      {"results", {"id", "receipt", "cited", "rows_in_blob", "inline_rows"}, "WHERE owner <> ''"},
      [&](const Record& row) {
        const std::string key = "results/" + row.text(0);
        expected_[key] = {json::Record::parse(row.text(1)).text("sha256"),
                          /*is_rows=*/true, !has_register || row.integer(2) != 0};
        if (row.integer(3) == 0) see(key, row.text(4));
      });
  end_blob();
  if (store.format() < 2) return;
  const char* size = store.format() < 7 ? "CAST(0 AS BIGINT)" : "size_bytes";
  store.read_rows({"exports", {"blob_key", size}}, [&](const Record& row) {
    expected_[row.text(0)] = {.must_exist = !has_register, .bytes = row.integer(1)};
  });
  store.read_rows(
      {"scratch_tables", {"name", "history"}, "WHERE place = ''"}, [&](const Record& row) {
        const bool grows = json::Record::parse(row.text(1)).truth("grows");
        expected_.try_emplace("scratch/" + row.text(0) + (grows ? ".layout" : ".parquet"));
      });
  store.read_rows({"sandboxes", {"snapshot"}}, [&](const Record& row) {
    const json::Value tables = json::parse(row.text(0));
    for (const json::Value& table : tables.as_array()) {
      if (const std::string key = json::Record(table).text("blob_key"); !key.empty())
        expected_.try_emplace(key);
    }
  });
}

void Inspection::see(const std::string& key, std::string_view bytes) {
  const auto expected = expected_.find(key);
  const bool is_rows = expected != expected_.end() && expected->second.is_rows;
  if (key != key_) {
    end_blob();
    key_ = key;
    if (is_rows) hash_.add("[");
  }
  bytes_ += std::ssize(bytes);
  if (expected == expected_.end() || bytes.empty()) return;
  if (is_rows) {
    // Each line's end stands for a comma, but the last for a bracket, so one byte is held back.
    hash_.add(replace_all(tail_ + std::string(bytes.substr(0, bytes.size() - 1)), "\n", ","));
    tail_ = bytes.back();
    return;
  }
  hash_.add(bytes);
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kParquetEnd.size()));
}

void Inspection::end_blob() {
  Sha256 hash = std::exchange(hash_, {});
  const std::string tail = std::exchange(tail_, {});
  const std::int64_t bytes = std::exchange(bytes_, 0);
  const auto seen = expected_.extract(key_);
  if (!seen) return;
  const Expected& expected = seen.mapped();
  if (expected.is_rows && (tail == "\n" || bytes == 0)) hash.add("]");
  // Without a digest, only a Parquet file shows whether it is cut short.
  const bool is_whole = expected.digest.empty()
                            ? !key_.ends_with(".parquet") || tail.ends_with(kParquetEnd)
                            : std::move(hash).finish() == expected.digest;
  if (!is_whole || (expected.bytes != 0 && expected.bytes != bytes)) damage_[key_] = "is damaged";
}

Damage Inspection::finish() {
  end_blob();
  for (const auto& [key, expected] : expected_) {
    if (expected.must_exist) damage_[key] = "is missing";
  }
  return damage_;
}

Damage lasting_damage(const std::function<Damage()>& look) {
  constexpr int kLooks = 6;
  Damage earlier;
  for (int count = 0; count < kLooks; ++count) {
    Damage found = look();
    Damage lasting = found;
    std::erase_if(lasting, [&](const auto& each) { return !earlier.contains(each.first); });
    if (found.empty() || !lasting.empty()) return lasting;
    earlier = std::move(found);
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }
  throw Error(ErrorCode::kUnavailable, "The store's files kept changing while they were read.",
              "Try again.");
}

}  // namespace assay::backup
