#pragma once

#include <memory>
#include <span>

#include "platform/store/migrations.h"
#include "platform/store/store.h"

namespace assay::store::postgres {

// Records and blobs in the schema assay_state of the database at `address`, for any number of
// machines. `home` holds only cached files. Touches nothing until first used. A store that is ahead
// of `known` is refused and left as it is.
std::unique_ptr<Store> make_shared_store(std::string address, const fs::path& home,
                                         std::span<const std::string_view> known = migrations());

}  // namespace assay::store::postgres
