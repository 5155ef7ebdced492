#pragma once

#include <string>
#include <string_view>

namespace assay::sql::clickhouse {

// `sql` with its secret_literals() and the credentials in its URLs replaced.
std::string redact_sql(std::string_view sql);

// `message` without the credentials that it quotes from `sql`, whole or in part.
std::string redact_literals(std::string message, std::string_view sql);

}  // namespace assay::sql::clickhouse
