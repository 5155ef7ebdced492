#pragma once

#include <memory>

#include "query/engine/engine.h"
#include "query/engine/postgres/address.h"
#include "query/sql/scope.h"

namespace assay::engine::postgres {

// One database of a PostgreSQL server, through libpq. Nothing connects until it is needed.
std::unique_ptr<Engine> make_engine(Address address, sql::Scope scope, std::size_t max_connections);

}  // namespace assay::engine::postgres
