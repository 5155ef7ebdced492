#pragma once

#include <memory>
#include <span>

#include "base/file.h"
#include "store/migrations.h"
#include "store/store.h"

namespace assay::store {

// Records in `home`/assay.db, blobs under `home`/blobs. Touches nothing until first used.
// A store that is ahead of `known` is refused and left as it is.
std::unique_ptr<Store> make_local_store(const fs::path& home,
                                        std::span<const std::string_view> known = migrations());

// Throws UNAVAILABLE when `home` has had a store whose records are gone: assay.db is empty, or is
// missing beside its other files. Opening it would make a new store, as if nothing had happened.
void refuse_lost_store(const fs::path& home);

inline bool has_local_store(const fs::path& home) {
  std::error_code ignored;
  return fs::exists(home / "assay.db", ignored);
}

}  // namespace assay::store
