#include "query/engine/embedded/table_finder.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "query/files/parquet/parquet_file.h"
#include "query/files/shapes.h"
#include "query/files/text/file_text.h"
#include "query/files/workbook.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::embedded {
namespace {

using files::DataFile;
using sql::TableName;

// Discovery reads files that are new to it only while that stays quick.
constexpr std::int64_t kMaxSurveyedBytes = 16 << 20;
// Files of several tables are reports, which are small.
constexpr std::int64_t kMaxSearchedBytes = 1 << 20;
constexpr std::size_t kMaxSearchedMembers = 100;
constexpr std::size_t kSampledMembers = 16;

bool may_hold_several(const DataFile& file) {
  return !file.is_combined() && (file.format == files::Format::kCsv ||
                                 file.format == files::Format::kTsv || is_workbook(file.format));
}

std::vector<DataFile> sample_of(const std::vector<DataFile>& members) {
  if (members.size() <= kSampledMembers) return members;
  std::vector<DataFile> sample;
  sample.reserve(kSampledMembers);
  for (std::size_t at = 0; at < kSampledMembers; ++at)
    sample.push_back(members[at * (members.size() - 1) / (kSampledMembers - 1)]);
  return sample;
}

// None for a file that cannot be read, which then fails its table by name.
std::vector<std::string> header_of(const DataFile& file, const CallContext& context) {
  try {
    if (file.format != files::Format::kParquet) return files::column_names(file, context);
    std::vector<std::string> names;
    for (const files::ParquetFile parquet(file.path); const auto& column : parquet.columns())
      names.push_back(column.name);
    return names;
  } catch (const Error&) {
    context.check();
    return {};
  }
}

// What `look` finds, or `otherwise` when it fails or runs out of time.
template <class Look, class Result>
Result if_quick(const Look& look, Result otherwise) {
  try {
    return look();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return otherwise;
  }
}

void add_places(const TableName& name, const DataFile& file, std::vector<TablePart>& found) {
  if (name.database == files::kScratchDatabase) return;
  for (const TableName& place : files::places_of(file)) {
    if (place != name) found.push_back({name, place, /*is_place=*/true});
  }
}

}  // namespace

TableFinder::TableFinder(const Options& options, WorkFolder& folder)
    : options_(options),
      catalog_(options.data, options.hidden, options.scratch, options.refresh_scratch, folder,
               options.launch) {}

std::shared_ptr<const ServedTables> TableFinder::now() {
  auto listing = catalog_.listing();
  auto options = options_.table_options();
  const std::scoped_lock lock(mutex_);
  if (tables_ && &tables_->listing() == listing.get() && tables_->options() == options)
    return tables_;
  const auto is_gone = [&](const auto& entry) { return !listing->tables.contains(entry.first); };
  std::erase_if(shapes_, is_gone);
  std::erase_if(sets_, is_gone);
  std::erase_if(sheets_,
                [](const auto& entry) { return stamp_of(entry.first) != entry.second.stamp; });
  return tables_ =
             std::make_shared<ServedTables>(std::move(listing), std::move(options), options_.scope);
}

// None for a workbook that cannot be read, whose own table says why.
std::vector<std::string> TableFinder::sheets_of(const DataFile& workbook,
                                                const CallContext& context) {
  const auto stamp = stamp_of(workbook.path);
  if (!stamp) return {};
  {
    const std::scoped_lock lock(mutex_);
    const auto known = sheets_.find(workbook.path);
    if (known != sheets_.end() && known->second.stamp == *stamp) return known->second.names;
  }
  context.check();
  wait_until_settled(*stamp);
  Sheets sheets{*stamp};
  try {
    sheets.names = files::list_sheets(workbook.path, context);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed) throw;
  }
  const std::scoped_lock lock(mutex_);
  return (sheets_[workbook.path] = std::move(sheets)).names;
}

std::vector<ServedTablePtr> TableFinder::sheet_tables(const ServedTables& tables,
                                                      const TableName& prefix,
                                                      const CallContext& context) {
  const auto found = tables.listing().workbooks.find(prefix);
  const ServedTablePtr workbook =
      found == tables.listing().workbooks.end() ? nullptr : tables.listed(found->second);
  if (!workbook) return {};
  std::vector<ServedTablePtr> sheets;
  for (const std::string& sheet : sheets_of(workbook->source, context)) {
    const TableName name{prefix.database, prefix.table + '_' + compose_accents(sheet)};
    if (!tables.listing().tables.contains(name))
      sheets.push_back(tables.sheet(*workbook, sheet, name));
  }
  return sheets;
}

ServedTablePtr TableFinder::find_first(const ServedTables& tables, const TableName& name,
                                       const CallContext& context) {
  if (tables.listing().tables.contains(name)) return tables.listed(name);
  for (const TableName& prefix : name_prefixes(name)) {
    for (ServedTablePtr& sheet : sheet_tables(tables, prefix, context)) {
      if (sheet->source.name == name) return std::move(sheet);
    }
  }
  return nullptr;
}

ServedTablePtr TableFinder::find(const ServedTables& tables, const TableName& name,
                                 const CallContext& context) {
  if (ServedTablePtr table = find_first(tables, name, context)) return table;
  const std::size_t mark = name.table.rfind('_');
  if (mark == std::string::npos || tables.listing().tables.contains(name)) return nullptr;
  const std::string digits = name.table.substr(mark + 1);
  const std::size_t number = parse_number<std::size_t>(digits).value_or(0);
  if (number < 2 || digits.starts_with('0')) return nullptr;
  const std::vector<TableName> prefixes = name_prefixes(name);
  for (const TableName& prefix : prefixes | std::views::take(2)) {
    const ServedTablePtr first = find_first(tables, prefix, context);
    if (!first || !may_hold_several(first->source)) continue;
    ServedTablePtr table = later(tables, *first, number, context);
    if (table && table->source.name == name &&
        number <= catalog_.load(first->source, context)->copy.table_count)
      return table;
  }
  return nullptr;
}

ServedTablePtr TableFinder::later(const ServedTables& tables, const ServedTable& first,
                                  std::size_t number, const CallContext& context) {
  const TableName& stem = first.source.name;
  for (const std::string_view mark : {"_", "_table_"}) {
    const TableName name{stem.database, fmt::format("{}{}{}", stem.table, mark, number)};
    if (!tables.listing().tables.contains(name) && !find_first(tables, name, context))
      return tables.later(first, number, name);
  }
  return nullptr;
}

// A sample decides only what is shown. Reading the table checks every member.
bool TableFinder::is_one_shape(const DataFile& table, const CallContext& budget) {
  ShapeCheck check{.sample = sample_of(table.members)};
  for (const DataFile& member : check.sample) check.stamps.push_back(stamp_of(member.path));
  {
    const std::scoped_lock lock(mutex_);
    const ShapeCheck& known = shapes_[table.name];
    if (known.sample == check.sample && known.stamps == check.stamps) return known.is_one_shape;
  }
  try {
    DataFile some{.partition_columns = table.partition_columns};
    std::vector<std::vector<std::string>> headers;
    for (const DataFile& member : check.sample) {
      budget.check();
      some.members.push_back(member);
      headers.push_back(header_of(member, budget));
      files::combine_columns(some, headers);
    }
    check.is_one_shape = true;
  } catch (const files::DifferentShapes&) {
    check.is_one_shape = false;
  }
  const std::scoped_lock lock(mutex_);
  return (shapes_[table.name] = std::move(check)).is_one_shape;
}

bool TableFinder::is_shown(const ServedTables& tables, const ServedTable& table,
                           const CallContext& budget) {
  const TableName& name = table.source.name;
  if (!table.source.is_combined()) return tables.data_set_of(name) == nullptr;
  const files::Combination& combination = tables.listing().combinations.at(name);
  if (!combination.is_shown || combination.is_data_set) return combination.is_shown;
  return if_quick([&] { return is_one_shape(table.source, budget); }, true);
}

std::size_t TableFinder::count_tables(const ServedTables& tables, const ServedTablePtr& first,
                                      const CallContext& budget) {
  const DataFile& source = first->source;
  if (!may_hold_several(source)) return 1;
  if (const auto file = catalog_.loaded(source)) return file->copy.table_count;
  // Thousands of a folder's files are not each read for this.
  const auto [whole, end] = tables.listing().wholes.equal_range(first->listed_name);
  const bool is_one_of_many = std::any_of(whole, end, [&](const auto& entry) {
    return tables.listing().tables.at(entry.second).members.size() > kMaxSearchedMembers;
  });
  if (is_one_of_many || size_of(source) > kMaxSearchedBytes) return 1;
  const auto loaded = survey(first, budget);
  return loaded ? loaded->file->copy.table_count : 1;
}

std::map<TableName, ServedTablePtr> TableFinder::shown(const ServedTables& tables,
                                                       std::string_view database,
                                                       const CallContext& budget) {
  const auto is_wanted = [&](const TableName& name) {
    return (database.empty() || name.database == database) && options_.scope.permits(name.database);
  };
  std::map<TableName, ServedTablePtr> found;
  for (const auto& [name, source] : tables.listing().tables) {
    ServedTablePtr table = is_wanted(name) ? tables.listed(name) : nullptr;
    if (table && is_shown(tables, *table, budget)) found.emplace(name, std::move(table));
  }
  for (const auto& entry : tables.listing().workbooks) {
    if (!found.contains(entry.second)) continue;
    const auto look = [&] { return sheet_tables(tables, entry.first, budget); };
    for (const ServedTablePtr& sheet : if_quick(look, std::vector<ServedTablePtr>()))
      found[sheet->source.name] = sheet;
  }
  std::map<TableName, ServedTablePtr> further;
  for (const auto& [name, first] : found) {
    for (std::size_t number = count_tables(tables, first, budget); number > 1; --number) {
      const auto look = [&] { return later(tables, *first, number, budget); };
      if (const auto table = if_quick(look, ServedTablePtr())) further[table->source.name] = table;
    }
  }
  found.merge(further);
  return found;
}

std::vector<TablePart> TableFinder::parts(const ServedTables& tables,
                                          std::span<const TableName> wanted,
                                          const CallContext& context) {
  const files::Listing& listing = tables.listing();
  std::vector<TablePart> found;
  for (const auto& [part, whole] : listing.wholes) found.push_back({part, whole});
  std::set<TableName> concerned;
  const auto add = [&](const ServedTable& table) {
    const TableName& name = table.source.name;
    concerned.insert(table.listed_name);
    if (table.source.is_combined())
      concerned.insert(listing.combinations.at(name).parts.begin(),
                       listing.combinations.at(name).parts.end());
    if (table.source.table_index > 0) found.push_back({name, table.first_name});
  };
  for (const TableName& name : wanted) {
    if (const ServedTablePtr table = find(tables, name, context)) add(*table);
  }
  for (const auto& [prefix, workbook] : listing.workbooks) {
    if (!wanted.empty() && !concerned.contains(workbook)) continue;
    // Also one that is out of scope, since its combined table may not be.
    const DataFile& file = listing.tables.at(workbook);
    for (const std::string& sheet : sheets_of(file, context)) {
      const std::string suffix = '_' + compose_accents(sheet);
      const TableName name{prefix.database, prefix.table + suffix};
      found.push_back({name, workbook});
      found.push_back(
          {name, {prefix.database, files::data_file_stem(file.path) + suffix}, /*is_place=*/true});
    }
  }
  for (const auto& [name, file] : listing.tables) {
    if (wanted.empty() || concerned.contains(name)) add_places(name, file, found);
  }
  // Discovery asks for all parts before it looks into files, so the later tables are found here.
  if (wanted.empty()) {
    for (const auto& [name, table] : shown(tables, {}, context.with_timeout(kSurveySeconds))) {
      if (table->source.table_index > 0) add(*table);
    }
  }
  return found;
}

LoadedTable TableFinder::load(const ServedTablePtr& table, const CallContext& context) {
  if (table->refusal.empty() && !table->is_parquet_set())
    return {.table = table, .file = catalog_.load(table->source, context)};
  const auto known = [&] {
    const std::scoped_lock lock(mutex_);
    return sets_[table->source.name];
  }();
  if (known && (known->table == table || known->table->source == table->source) &&
      known->is_current())
    return {.table = table, .set = known};
  const auto set = std::make_shared<const ParquetSet>(table);
  const std::scoped_lock lock(mutex_);
  return {.table = table, .set = sets_[table->source.name] = set};
}

std::optional<LoadedTable> TableFinder::survey(const ServedTablePtr& table,
                                               const CallContext& budget) {
  const DataFile& source = table->source;
  if (table->is_parquet_set() || !table->refusal.empty()) return load(table, budget);
  if (auto file = catalog_.loaded(source)) return LoadedTable{table, std::move(file)};
  const auto look = [&]() -> std::optional<LoadedTable> {
    budget.check();
    const bool is_link = source.format == files::Format::kParquet && !source.gzipped;
    if (!is_link && size_of(source) > kMaxSurveyedBytes && !catalog_.is_kept(source))
      return std::nullopt;
    return load(table, budget);
  };
  return if_quick(look, std::optional<LoadedTable>());
}

void TableFinder::prefetch(const ServedTables& tables, std::string_view sql,
                           const std::string& database) {
  const auto tokens = sql::clickhouse::tokenize(sql);
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    if (!cursor.take().is_any({"FROM", "JOIN"}) || !cursor.peek().is_name()) continue;
    const ServedTablePtr table = tables.listed(
        cursor.peek(1).is(".") ? TableName{cursor.peek().value(), cursor.peek(2).value()}
                               : TableName{database, cursor.peek().value()});
    if (table && table->refusal.empty() && !table->is_parquet_set())
      catalog_.prefetch(table->source);
  }
}

std::int64_t size_of(const DataFile& source) {
  std::int64_t bytes = 0;
  for (const DataFile& file : files_of(source))
    bytes += stamp_of(file.path).value_or(FileStamp()).size;
  return bytes;
}

}  // namespace assay::engine::embedded
