#pragma once

#include <string_view>

namespace assay::engine::clickhouse {

// Throws the Error that says what ClickHouse's exception text does, without its wrapping, its echo
// of the query, or any credential written in `sql`.
[[noreturn]] void throw_failure(std::string_view exception_text, std::string_view sql);

// Whether the operating system refused ClickHouse memory or a thread.
bool is_exhaustion(std::string_view exception_text);

}  // namespace assay::engine::clickhouse
