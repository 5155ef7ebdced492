#pragma once

#include <string_view>

namespace assay::engine::clickhouse {

// Throws the Error that says what ClickHouse's exception text does, without its wrapping, its echo
// of the query, or any credential written in `sql`.
[[noreturn]] void throw_failure(std::string_view exception_text, std::string_view sql);

}  // namespace assay::engine::clickhouse
