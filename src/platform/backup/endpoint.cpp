#include "platform/backup/endpoint.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "platform/backup/inspection.h"
#include "platform/store/migrations.h"
#include "platform/store/sqlite.h"

namespace assay::backup {

std::string Table::selection() const {
  return fmt::format("SELECT {} FROM {} {}", join(columns, ", "), name, clause);
}

std::string Table::insertion() const {
  std::vector<std::string> blanks;
  blanks.reserve(columns.size());
  while (blanks.size() < columns.size()) blanks.push_back(fmt::format("${}", blanks.size() + 1));
  return fmt::format("INSERT INTO {} ({}) VALUES ({})", name, join(columns, ", "),
                     join(blanks, ", "));
}

// From the migrations themselves, so that no new table can be forgotten, and no name comes from a
// file.
std::vector<Table> tables(int format) {
  store::Sqlite model(store::Sqlite::kInMemory);
  for (const std::string_view step : store::migrations().first(format))
    model.run_script(std::string(step));
  std::vector<Table> found;
  for (const store::Record& column : model.run(
           "SELECT own.name, part.name FROM sqlite_master AS own, pragma_table_info(own.name) "
           "AS part WHERE own.type = 'table' ORDER BY own.name, part.cid")) {
    if (found.empty() || found.back().name != column.text(0)) found.push_back({column.text(0)});
    found.back().columns.push_back(column.text(1));
  }
  return found;
}

std::vector<store::Parameter> parameters_of(const store::Record& row) {
  std::vector<store::Parameter> parameters;
  parameters.reserve(row.cells.size());
  for (const auto& cell : row.cells)
    parameters.push_back(
        std::visit([](const auto& value) { return store::Parameter(value); }, cell));
  return parameters;
}

Totals copy(BackupEndpoint& from, BackupEndpoint& to, Inspection* inspection) {
  const std::vector<Table> all = tables(from.format());
  for (const Table& table : all) {
    to.read_rows(table, [](const store::Record& /*row*/) {
      throw Error(ErrorCode::kInvalidArgument, "The store is in use, and was left as it is.",
                  "Restore into a new ASSAY_HOME, or a new database in ASSAY_STATE_URL.");
    });
  }
  Totals totals;
  for (const Table& table : all) {
    from.read_rows(table, [&](const store::Record& row) {
      to.add_row(table, row);
      ++(table.name == kAuditTable ? totals.audit_lines : totals.rows);
    });
  }
  from.read_blobs([&](const std::string& key, std::int64_t part, std::string_view bytes) {
    to.add_part(key, part, bytes);
    if (inspection != nullptr) inspection->see(key, bytes);
    if (part == 0) ++totals.blobs;
  });
  return totals;
}

}  // namespace assay::backup
