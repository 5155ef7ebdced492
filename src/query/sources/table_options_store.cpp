#include "query/sources/table_options_store.h"

#include "query/files/listing.h"
#include "query/files/options/option_changes.h"
#include "query/sources/locations.h"

namespace assay::sources {
namespace {

// `assay adopt` changes whose rows these are, and no row's revision.
constexpr double kOwnershipSeconds = 1;

}  // namespace

TableOptionsStore::TableOptionsStore(const Settings& settings, store::Store& store)
    : store_(store), ids_(store, {{"local", locations_of(settings.data)}}) {
  for (const auto& [name, options] : settings.table_options) {
    for (const sql::TableName& table : tables_named(name))
      configured_[table] = files::overlaid(configured_[table], options);
  }
}

std::shared_ptr<const files::OptionsByTable> TableOptionsStore::current() {
  // No row is ever deleted, so every change raises the sum.
  const std::int64_t revisions =
      store_.run("SELECT CAST(COALESCE(SUM(revision), 0) AS BIGINT) FROM table_options", {})
          .at(0)
          .integer(0);
  const std::scoped_lock lock(mutex_);
  const bool is_fresh = revisions == 0 || since_loading_.seconds() < kOwnershipSeconds;
  if (current_ && revisions == revisions_ && is_fresh) return current_;
  files::OptionsByTable latest = revisions == 0 ? configured_ : over_configured(load());
  if (!current_ || latest != *current_)
    current_ = std::make_shared<const files::OptionsByTable>(std::move(latest));
  revisions_ = revisions;
  since_loading_ = {};
  return current_;
}

files::OptionsByTable TableOptionsStore::with(const sql::TableName& table,
                                              const files::TableOptions& stored) {
  std::map<sql::TableName, Stored> all = load();
  all[table].options = stored;
  return over_configured(all);
}

void TableOptionsStore::change(const sql::TableName& table, const Edit& edit) {
  for (;;) {
    const Stored before = load()[table];
    const files::TableOptions after = edit(before.options);
    if (after == before.options) return;
    const auto written = store_.run_durably(
        "INSERT INTO table_options (source_ids, database_name, table_name, options, revision) "
        "VALUES ($1, $2, $3, $4, $5) ON CONFLICT (source_ids, database_name, table_name) DO UPDATE "
        "SET options = excluded.options, revision = excluded.revision "
        "WHERE table_options.revision < excluded.revision RETURNING revision",
        {ids_.id_of("local"), table.database, table.table, canonical_text(after),
         before.revision + 1});
    if (!written.empty()) return;
  }
}

// A table has a row for each id that its source has had, as folders were added. The last counts.
std::map<sql::TableName, TableOptionsStore::Stored> TableOptionsStore::load() {
  std::map<sql::TableName, Stored> found;
  for (const store::Record& row :
       store_.run("SELECT database_name, table_name, options, revision FROM table_options WHERE " +
                      ids_.own_rows() + " ORDER BY revision, source_ids",
                  {})) {
    found[{row.text(0), row.text(1)}] = {
        files::with_changes({}, json::parse(row.text(2)).as_object()), row.integer(3)};
  }
  return found;
}

files::OptionsByTable TableOptionsStore::over_configured(
    const std::map<sql::TableName, Stored>& stored) const {
  files::OptionsByTable all = configured_;
  for (const auto& [table, each] : stored) {
    if (each.options != files::TableOptions())
      all[table] = files::overlaid(all[table], each.options);
  }
  return all;
}

std::vector<sql::TableName> tables_named(const std::string& name) {
  std::vector<sql::TableName> tables = {{std::string(files::kTopDatabase), name}};
  for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
    tables.push_back({name.substr(0, dot), name.substr(dot + 1)});
  return tables;
}

}  // namespace assay::sources
