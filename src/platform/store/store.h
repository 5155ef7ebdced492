#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>
#include "base/file.h"

namespace assay::store {

using Parameter = std::variant<std::int64_t, std::string_view>;
using Parameters = std::initializer_list<Parameter>;

struct Record {
  std::vector<std::variant<std::int64_t, std::string>> cells;

  std::int64_t integer(std::size_t index) const { return std::get<std::int64_t>(cells.at(index)); }
  const std::string& text(std::size_t index) const {
    return std::get<std::string>(cells.at(index));
  }
};

// assay's own lasting state: records in SQL tables, and blobs by key.
//
// Safe for any number of threads and processes. What a call has written survives the death of the
// process. The store opens, and migrates, on first use; every call throws UNAVAILABLE while it
// cannot.
class Store {
 public:
  virtual ~Store() = default;

  // Runs one statement atomically. Its SQL must suit both SQLite and PostgreSQL, with parameters
  // $1, $2, ..., and must give no NULL.
  virtual std::vector<Record> run(std::string_view sql, Parameters parameters) = 0;

  // As run(), for what a user authored: the write also survives a power cut.
  virtual std::vector<Record> run_durably(std::string_view sql, Parameters parameters) = 0;

  // A key is "<kind>/<name>", in letters, digits and '_', and may end in an extension. Readers see
  // a blob whole or not at all.
  virtual void put_blob(std::string_view key, std::string_view bytes) = 0;
  virtual std::optional<std::string> get_blob(std::string_view key) = 0;
  virtual void remove_blob(std::string_view key) = 0;
  // Moves a file under ASSAY_HOME into the store, durably.
  virtual void adopt_blob(std::string_view key, const fs::path& file) = 0;
  // Where a blob, or the folder of a kind, can be read on this machine. It opens nothing.
  virtual fs::path blob_file(std::string_view key) const = 0;
  // Brings blob_file(key) up to date, and says whether there is such a blob.
  virtual bool fetch_blob(std::string_view key) = 0;
  // Brings the folder of a kind of blobs up to date.
  virtual void fetch_blobs(std::string_view kind) = 0;

  // An id for this process, of which is_present() is true for as long as it lives.
  virtual std::string presence() = 0;
  virtual bool is_present(const std::string& id) = 0;

  // The number of the last migration applied.
  virtual int version() = 0;
};

}  // namespace assay::store
