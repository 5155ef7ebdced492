#include "store/migrations.h"

#include <array>

namespace assay::store {
namespace {

// Users' stores have run these: add to the end, and never edit one.
constexpr auto kMigrations = std::to_array<std::string_view>({
    R"sql(
      CREATE TABLE results (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        created_at BIGINT NOT NULL,  -- Unix milliseconds
        size_bytes BIGINT NOT NULL,
        cited BIGINT NOT NULL,       -- 1 keeps it for ever
        receipt TEXT NOT NULL,       -- JSON: everything but the rows
        rows_in_blob BIGINT NOT NULL,
        inline_rows TEXT NOT NULL
      );
      CREATE INDEX results_by_age ON results (cited, created_at, size_bytes);
    )sql",
});

}  // namespace

std::span<const std::string_view> migrations() {
  return kMigrations;
}

}  // namespace assay::store
