#pragma once

#include "base/hash.h"
#include "platform/backup/endpoint.h"

namespace assay::backup {

// What is wrong with each blob that is missing or damaged, by its key.
using Damage = std::map<std::string, std::string>;

// Compares a store's blobs with what its records say of them.
class Inspection {
 public:
  explicit Inspection(BackupEndpoint& store);

  // Takes each part of each blob, in order.
  void see(const std::string& key, std::string_view bytes);
  Damage finish();

 private:
  struct Expected {
    std::string digest;    // Empty when it is not known.
    bool is_rows = false;  // If so, the digest is of its lines as one JSON array.
    bool must_exist = true;
    std::int64_t bytes = 0;  // 0 when that is not known.
  };

  void expect_those_of_records(BackupEndpoint& store, bool has_register);
  void end_blob();

  std::map<std::string, Expected> expected_;
  Damage damage_;
  // The blob whose parts are now coming.
  std::string key_;
  Sha256 hash_;
  std::int64_t bytes_ = 0;
  std::string tail_;
};

// The damage that two calls of `look` in a row find. A blob that is being written or removed looks
// damaged too, but only once. Throws UNAVAILABLE when the store never comes to rest.
Damage lasting_damage(const std::function<Damage()>& look);

}  // namespace assay::backup
