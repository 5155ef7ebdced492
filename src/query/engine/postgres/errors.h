#pragma once

#include <string_view>

#include "base/error.h"

struct pg_conn;
struct pg_result;

namespace assay::engine::postgres {

// PostgreSQL could not tell a parameter's type from where it stands.
class UntypedParameter : public Error {
 public:
  using Error::Error;
};

// The connection ended without a word from the server.
class ConnectionLost : public Error {
 public:
  using Error::Error;
};

// Throws the Error that says what a failed result does, without any credential written in `sql`.
[[noreturn]] void throw_failure(const pg_result* result, std::string_view sql);

ConnectionLost connection_lost();
Error connect_failure(const pg_conn* connection);

}  // namespace assay::engine::postgres
