#include "features/catalog/finder/live_catalog.h"

#include "features/catalog/flow/trace.h"
#include "query/warehouse/kept_policy.h"

namespace assay::catalog {
namespace {

// Reading the catalog takes at most this share of the time.
constexpr double kDuty = 0.05;
constexpr double kLongestKeptSeconds = 60;
// There may be a role to each person, and a catalog can be large.
constexpr std::size_t kMaxViews = 32;

Entry entry_of(const engine::TableOutline& table, const std::string& source,
               bool is_in_default_database) {
  Entry entry{.kind = Entry::Kind::kTable,
              .id = source + ":" + table.name.text(),
              .name = is_in_default_database ? table.name.table : table.name.text(),
              .source = source,
              .table = table.name,
              .description = table.comment,
              .materialized = table.engine,
              .folders = {table.name.database},
              .sql = table.definition,
              .compiled_sql = table.definition,
              .has_all_columns = !table.columns.empty()};
  for (const auto& column : table.columns)
    entry.columns.push_back({column.name, column.type, column.comment});
  const Layer layer = layer_of(entry);
  entry.tier = layer.name;
  entry.standing = layer.standing;
  return entry;
}

std::vector<Entry> entries_of(std::span<const engine::TableOutline> tables,
                              const warehouse::Source& source,
                              const std::string& default_database) {
  const flow::Syntax syntax = flow::syntax_named(source.engine->dialect().name());
  const auto positions_in = [&](const std::string& sql) {
    std::vector<std::uint32_t> positions;
    for (const sql::TableName& read : flow::tables_in(sql, syntax)) {
      // PostgreSQL leaves out the schema of a table on the search path.
      for (const std::string& database : read.database.empty()
                                             ? std::vector<std::string>{default_database, "public"}
                                             : std::vector{read.database}) {
        const sql::TableName name{database, read.table};
        const auto found = std::ranges::lower_bound(tables, name, {}, &engine::TableOutline::name);
        if (found == tables.end() || found->name != name) continue;
        positions.push_back(static_cast<std::uint32_t>(found - tables.begin()));
        break;
      }
    }
    return positions;
  };
  std::vector<Entry> entries;
  for (const engine::TableOutline& table : tables) {
    Entry& entry =
        entries.emplace_back(entry_of(table, source.name, table.name.database == default_database));
    entry.dialect = syntax;
    entry.parents = positions_in(table.definition);
    std::erase(entry.parents, entries.size() - 1);
  }
  for (std::uint32_t view = 0; view < tables.size(); ++view) {
    for (const std::uint32_t target : positions_in("FROM " + tables[view].target))
      entries[target].parents.push_back(view);
  }
  return entries;
}

}  // namespace

std::shared_ptr<LiveCatalog::View> LiveCatalog::view_of(const std::string& role) {
  const std::scoped_lock lock(mutex_);
  if (views_.size() >= kMaxViews && !views_.contains(role)) views_.erase(std::prev(views_.end()));
  std::shared_ptr<View>& view = views_[role];
  if (!view) view = std::make_shared<View>();
  return view;
}

std::shared_ptr<const Catalog> LiveCatalog::current(const CallContext& context) {
  const std::shared_ptr<View> view =
      view_of(context.database_role() + '\n' + warehouse::view_key(source_, context));
  const auto lock = lock_or_give_up(view->mutex, context);
  if (view->catalog && view->age.seconds() < view->kept_seconds) return view->catalog;
  const Stopwatch stopwatch;
  std::vector<engine::TableOutline> outlines = source_.engine->outlines(context);
  // The first reading also connects, which says nothing of the next.
  view->kept_seconds =
      std::min(stopwatch.seconds() / (view->catalog ? kDuty : 1), kLongestKeptSeconds);
  view->age = {};
  if (!view->catalog || outlines != view->outlines) {
    view->catalog = std::make_shared<const Catalog>(
        entries_of(outlines, source_, source_.engine->default_database(context)));
    view->outlines = std::move(outlines);
  }
  return view->catalog;
}

void LiveCatalog::forget() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [role, view] : views_) view->kept_seconds = 0;
}

}  // namespace assay::catalog
