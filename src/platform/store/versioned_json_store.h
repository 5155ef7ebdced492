#pragma once

#include <functional>
#include <optional>

#include "base/caller.h"
#include "base/json_record.h"
#include "platform/store/store.h"

namespace assay::store {

// Long pieces of work of one kind. Each is one JSON value, which belongs to its caller and is
// replaced whole, so no step is ever half stored. Thread-safe.
class VersionedJsonStore {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20U;

  struct Entry {
    std::string id;
    std::int64_t updated_at = 0;
    json::Record body{nullptr};
  };

  VersionedJsonStore(Store& store, const char* kind) : store_(store), kind_(kind) {}

  // `id` must be new among all callers and kinds, as one from random_id() is.
  void create(const std::string& id, const json::Object& body, const Caller& owner);
  // Returns nothing if the entry is missing, or another caller owns it.
  std::optional<Entry> find(const std::string& id, const Caller& caller) const;
  // Whether any caller has an entry of that id.
  bool is_taken(const std::string& id) const;
  // The caller's entries, the last changed first.
  std::vector<Entry> latest(const Caller& caller, std::int64_t limit) const;

  // Stores what `edit` makes of the entry, and calls `edit` again if another change came between.
  // False when there is none. Throws TOO_LARGE.
  bool change(const std::string& id, const Caller& caller,
              const std::function<json::Object(const json::Record&)>& edit);

 private:
  std::int64_t next_time(const Caller& owner) const;

  Store& store_;
  const char* kind_;
};

}  // namespace assay::store
