#include "warehouse/copies/scratch.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "warehouse/names.h"

namespace assay::warehouse {

// Throws for one that is another caller's.
bool Scratch::is_made(const std::string& name, const Caller& caller) {
  const auto found = store_.run("SELECT owner FROM scratch_tables WHERE place = $1 AND name = $2",
                                {shelf_->place(), name});
  if (!found.empty() && found.front().text(0) != caller.id && caller.role < Role::kAdmin) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("The scratch table {} is another caller's.", name),
                "Choose another name.");
  }
  return !found.empty();
}

Copied Scratch::create(const std::string& name, const Admitted& query, bool overwrites,
                       const Caller& owner, const Control& control) {
  check_table_name("name", name);
  const sql::TableName table = name_of(name);
  const bool replaces = is_made(name, owner);
  if (replaces && !overwrites) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("{} exists already.", table.text()),
                "Choose another name, or pass overwrite=true to replace it.");
  }
  const bool is_shared = !shelf_->place().empty();
  if (is_shared && !replaces && reader_.engine->has_table(table, control)) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("{} exists, and assay did not make it.", table.text()),
                "Choose another name.");
  }

  Copied copied = shelf_->put(name, query, replaces, control);
  store_.run_durably(
      "INSERT INTO scratch_tables (place, name, owner, created_at, row_count, request) VALUES ($1, "
      "$2, $3, $4, $5, $6) "
      "ON CONFLICT (place, name) DO UPDATE SET created_at = $4, row_count = $5, request = $6",
      {shelf_->place(), name, owner.id, unix_milliseconds(),
       static_cast<std::int64_t>(copied.row_count), query.request().encode()});
  try {
    if (is_shared) reader_.engine->describe(table, control);
  } catch (const Error&) {
    copied.warnings.push_back(
        fmt::format("The table was made, but the source {} cannot read it. Its account needs "
                    "SELECT on the tables in {}.",
                    reader_.name, table.database));
  }
  return copied;
}

void Scratch::drop(const std::string& name, const Caller& caller, const Control& control) {
  if (!is_made(name, caller)) {
    std::vector<std::string> names;
    for (Table& table : list()) names.push_back(std::move(table.name));
    throw Error(ErrorCode::kNotFound,
                fmt::format("assay has made no scratch table {}.", abbreviate(name)),
                nearest_hint(name, names));
  }
  shelf_->drop(name, control);
  store_.run_durably("DELETE FROM scratch_tables WHERE place = $1 AND name = $2",
                     {shelf_->place(), name});
}

std::vector<Scratch::Table> Scratch::list() {
  std::vector<Table> tables;
  for (const store::Record& record : store_.run("SELECT name, created_at, row_count, request FROM "
                                                "scratch_tables WHERE place = $1 ORDER BY name",
                                                {shelf_->place()})) {
    tables.push_back({record.text(0), record.integer(1), record.integer(2),
                      QueryRequest::decode(record.text(3))});
  }
  return tables;
}

}  // namespace assay::warehouse
