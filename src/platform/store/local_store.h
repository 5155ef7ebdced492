#pragma once

#include <memory>
#include <span>

#include "base/file.h"
#include "platform/store/migrations.h"
#include "platform/store/store.h"

namespace assay::store {

// Records in `home`/assay.db, blobs under `home`/blobs. Touches nothing until first used.
// A store that is ahead of `known` is refused and left as it is.
std::unique_ptr<Store> make_local_store(const fs::path& home,
                                        std::span<const std::string_view> known = migrations());

class Sqlite;

// From format 7 on, a local store lists each blob with its size or its SHA-256. An entry is there
// only while the whole file is in place, which tells damage from a write that a crash cut short.
bool has_blob_register(Sqlite& database);
inline constexpr std::string_view kRegisterBlob =
    "INSERT OR REPLACE INTO blob_register (blob_key, bytes, sha256) VALUES ($1, $2, $3)";

// Throws UNAVAILABLE when `home` has had a store whose records are gone: assay.db is empty, or is
// missing beside its other files. Opening it would make a new store, as if nothing had happened.
void refuse_lost_store(const fs::path& home);

inline bool has_local_store(const fs::path& home) {
  std::error_code ignored;
  return fs::exists(home / "assay.db", ignored);
}

}  // namespace assay::store
