#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "query/warehouse/warehouse.h"

// How old the rows of a scratch table or a cube are, and whether their files have changed since.
namespace assay::warehouse {

// `origins` as a copy keeps them. Call it before the rows are read, so that no change is missed.
Origins as_copied_now(const Warehouse& warehouse, Origins origins);

// A sentence that names the tables whose files or options have changed since `origins` were
// copied. Empty when none is known to have.
std::string changes_since_copy(const Warehouse& warehouse, std::span<const Origin> origins);

// Whether some of `origins` are copies of tables whose changes assay cannot see, as a server's.
bool has_unwatched_copy(std::span<const Origin> origins);

// What a reader of the copy `name` is told. `remedy` follows if its files have changed.
std::string describe_copy_age(const Warehouse& warehouse, std::string_view name,
                              std::int64_t taken_at, std::span<const Origin> origins,
                              std::string_view remedy);

}  // namespace assay::warehouse
