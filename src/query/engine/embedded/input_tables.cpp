#include "query/engine/embedded/input_tables.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {

InputTables::InputTables(std::span<const InputFile> inputs, fs::path folder, Administer administer)
    : inputs_(inputs), folder_(std::move(folder)), administer_(std::move(administer)) {
  if (inputs_.empty()) return;
  try {
    // Such a database drops a table at once, and writes nothing.
    administer_(fmt::format("CREATE DATABASE IF NOT EXISTS {} ENGINE = Memory", kInputDatabase));
    // A result may have types that ClickHouse discourages in a table.
    administer_(
        "SET allow_suspicious_low_cardinality_types = 1, "
        "allow_suspicious_fixed_string_types = 1, allow_suspicious_variant_types = 1");
    for (const InputFile& input : inputs_) create(input);
  } catch (...) {
    drop_all();
    throw;
  }
}

InputTables::~InputTables() {
  drop_all();
}

void InputTables::create(const InputFile& input) {
  // The process may read only its own folder.
  const fs::path linked = folder_ / input.name.table;
  if (link(input.path.c_str(), linked.c_str()) != 0)
    throw system_failure("hand the fetched rows to the engine");
  administer_(fmt::format("CREATE TABLE {} ({}) ENGINE = File(RowBinary, {})",
                          sql::clickhouse::quote_table(input.name), input.columns,
                          sql::clickhouse::quote_string("/proc/self/cwd/" + input.name.table)));
}

void InputTables::drop_all() {
  for (const InputFile& input : inputs_) {
    std::error_code ignored;
    fs::remove(folder_ / input.name.table, ignored);
    try {
      administer_("DROP TABLE IF EXISTS " + sql::clickhouse::quote_table(input.name));
    } catch (const Error&) {
      continue;  // The process has ended, and its tables with it.
    }
  }
}

}  // namespace assay::engine::embedded
