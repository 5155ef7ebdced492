#pragma once

#include <map>
#include <mutex>

#include "platform/store/blob_files.h"
#include "platform/store/postgres/database.h"

namespace assay::store::postgres {

// Blobs as rows, with files as their cache. Each method is that of Store. Thread-safe.
class Blobs {
 public:
  // Files can be large, so they move over `transfers`, where they hold up nothing else.
  Blobs(Database& database, Database& transfers, fs::path cache)
      : database_(database), transfers_(transfers), files_(std::move(cache)) {}

  void put(std::string_view key, std::string_view bytes);
  void adopt(std::string_view key, const fs::path& file);
  std::optional<std::string> get(std::string_view key);
  void remove(std::string_view key);

  fs::path file(std::string_view key) const { return files_.path_of(key); }
  bool fetch(std::string_view key);
  void fetch_all(std::string_view kind);

 private:
  using Consumer = std::function<void(std::string_view)>;
  // When each blob was written, by key.
  using Versions = std::map<std::string, std::int64_t>;

  std::int64_t write(Database& over, std::string_view key, bool is_durable,
                     const std::function<void(const Consumer&)>& produce);
  std::optional<std::int64_t> read(Database& over, std::string_view key, const Consumer& consume);
  bool refresh(std::string_view key, std::int64_t version);
  Versions drop_removed_files(std::string_view kind);
  void tidy_if_due(std::string_view key);

  Database& database_;
  Database& transfers_;
  BlobFiles files_;
  std::mutex mutex_;
  std::map<std::string, Stopwatch> since_tidying_;  // By kind.
};

}  // namespace assay::store::postgres
