#include "query/engine/embedded/served_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/file_stamp.h"
#include "base/hash.h"
#include "query/engine/embedded/table_file.h"
#include "query/files/text/file_text.h"

namespace assay::engine::embedded {

using files::TableOptions;
using sql::TableName;

namespace {

TableOptions value_options(const files::DataFile& file) {
  const TableOptions& options = file.options;
  return {.date_order = options.date_order,
          .decimal_mark = options.decimal_mark,
          .time_zone = options.time_zone,
          .null_values = options.null_values,
          .types = options.types};
}

// What one of the files of `whole` may not have for itself alone.
TableOptions shared_options(const files::DataFile& whole, const files::DataFile& file) {
  if (files::is_json(whole.format)) return value_options(file);
  // A column's times are all shown in one zone, so the table needs one as soon as a file has one.
  return {.time_zone = whole.options.time_zone.empty() ? file.options.time_zone : "",
          .types = file.options.types};
}

// The cause of a refusal, or nothing.
std::string unshared_options(const files::DataFile& whole) {
  for (const files::DataFile& member : whole.members) {
    const TableOptions wanted = shared_options(whole, member);
    if (wanted == shared_options(whole, whole)) continue;
    return fmt::format("{} has options that the whole table must have too. Remove them, or call {}",
                       member.label, options_call(whole.name, wanted));
  }
  return {};
}

}  // namespace

bool ServedTable::is_parquet_set() const {
  using files::Format;
  return source.is_combined() &&
         (source.format == Format::kParquet || source.format == Format::kDelta ||
          source.format == Format::kIceberg);
}

std::vector<TableName> name_prefixes(const TableName& name) {
  std::vector<TableName> prefixes;
  // No file's name is longer, and so a long name costs no more than a short one.
  constexpr std::size_t kLongestName = 512;
  for (std::size_t at = name.table.rfind('_', kLongestName); at != std::string::npos && at > 0;
       at = name.table.rfind('_', at - 1))
    prefixes.push_back({name.database, name.table.substr(0, at)});
  return prefixes;
}

bool ServedTables::permits(const TableName& name) const {
  if (!scope_.permits(name.database)) return false;
  const auto found = listing_->combinations.find(name);
  if (!scope_.is_restricted() || found == listing_->combinations.end()) return true;
  const files::Combination& combination = found->second;
  return (!combination.folder_database.empty() && scope_.permits(combination.folder_database)) ||
         std::ranges::all_of(combination.parts,
                             [&](const TableName& part) { return scope_.permits(part.database); });
}

const TableName* ServedTables::data_set_of(const TableName& name) const {
  for (auto [whole, end] = listing_->wholes.equal_range(name); whole != end; ++whole) {
    const files::Combination& combination = listing_->combinations.at(whole->second);
    if (combination.is_data_set && combination.refusal.empty() && listed(whole->second))
      return &whole->second;
  }
  return nullptr;
}

TableOptions ServedTables::own_options(const TableName& name) const {
  return options_ && options_->contains(name) ? options_->at(name) : TableOptions();
}

// A file is read the same way on its own as in its combined tables.
TableOptions ServedTables::options_of(const TableName& name) const {
  TableOptions options;
  for (auto [whole, end] = listing_->wholes.equal_range(name); whole != end; ++whole)
    options = overlaid(std::move(options), own_options(whole->second));
  return overlaid(std::move(options), own_options(name));
}

void ServedTables::add_members(ServedTable& table) const {
  files::DataFile& source = table.source;
  const files::Combination& combination = listing_->combinations.at(source.name);
  for (std::size_t at = 0; at < source.members.size(); ++at) {
    const TableName& part = combination.parts[at];
    const TableOptions own = own_options(part);
    source.members[at].options = overlaid(overlaid(options_of(part), source.options), own);
    if (own != TableOptions()) table.options[part] = own;
  }
  if (std::ranges::adjacent_find(source.members, std::not_equal_to(), value_options) ==
      source.members.end())
    source.options = overlaid(source.options, value_options(source.members.front()));
  const std::string refusal =
      combination.refusal.empty() ? unshared_options(source) : combination.refusal;
  if (!refusal.empty()) table.refusal = unreadable_sentence(source, refusal);
  const auto left_out = std::ranges::find_if(combination.left_out, [&](const files::Problem& each) {
    return scope_.permits(each.database);
  });
  if (left_out != combination.left_out.end()) table.warnings.push_back(left_out->message);
}

ServedTablePtr ServedTables::make(const files::DataFile& source) const {
  ServedTable table{.source = source, .listed_name = source.name};
  table.source.options = options_of(source.name);
  if (source.is_combined()) {
    add_members(table);
  } else if (const TableName* whole = data_set_of(source.name)) {
    table.warnings.push_back(fmt::format(
        "It is only one part of a data set, and may be out of date. Query {}.", whole->text()));
  }
  if (table.source.options != TableOptions()) table.options[source.name] = table.source.options;
  return std::make_shared<const ServedTable>(std::move(table));
}

ServedTablePtr ServedTables::listed(const TableName& name) const {
  const auto found = listing_->tables.find(name);
  if (found == listing_->tables.end()) return nullptr;
  if (const std::scoped_lock lock(mutex_); made_.contains(name)) return made_.at(name);
  ServedTablePtr table = permits(name) ? make(found->second) : nullptr;
  const std::scoped_lock lock(mutex_);
  return made_.emplace(name, std::move(table)).first->second;
}

ServedTable ServedTables::inner(const ServedTable& outer, TableOptions inherited,
                                const TableName& name) const {
  ServedTable table{.source = outer.source, .listed_name = outer.listed_name};
  // Types are those of the outer table's columns.
  inherited.types.clear();
  table.source.name = name;
  table.source.options = overlaid(std::move(inherited), own_options(name));
  TableOptions told = table.source.options;
  told.sheet.clear();
  if (told != TableOptions()) table.options[name] = std::move(told);
  return table;
}

ServedTablePtr ServedTables::sheet(const ServedTable& workbook, const std::string& sheet,
                                   const TableName& name) const {
  TableOptions inherited = workbook.source.options;
  inherited.header_row.reset();
  ServedTable table = inner(workbook, std::move(inherited), name);
  table.source.options.sheet = sheet;
  table.source.label += fmt::format(" (sheet {})", sheet);
  return std::make_shared<const ServedTable>(std::move(table));
}

ServedTablePtr ServedTables::later(const ServedTable& first, std::size_t number,
                                   const TableName& name) const {
  TableOptions inherited = first.source.options;
  const auto first_header_row = std::exchange(inherited.header_row, std::nullopt);
  ServedTable table = inner(first, std::move(inherited), name);
  table.first_name = first.source.name;
  table.source.first_header_row = first_header_row;
  table.source.options.sheet = first.source.options.sheet;
  table.source.table_index = number - 1;
  table.source.label += fmt::format(" (table {})", number);
  return std::make_shared<const ServedTable>(std::move(table));
}

// Inodes are left out, since they need not last through a restart of the machine.
std::string ServedTables::version(const TableName& name) const {
  std::string text;
  ServedTablePtr table = listed(name);
  if (!table) text = canonical_text(own_options(name));
  for (const TableName& prefix : name_prefixes(name)) {
    if (table) break;
    const auto workbook = listing_->workbooks.find(prefix);
    table = listed(workbook == listing_->workbooks.end() ? prefix : workbook->second);
    if (table && table->source.is_combined()) table = nullptr;
    text += canonical_text(own_options(prefix));
  }
  if (!table) return {};
  for (const files::DataFile& file : files_of(table->source)) {
    const FileStamp stamp = stamp_of(file.path).value_or(FileStamp());
    text += fmt::format("\n{} {} {} {}", file.label, stamp.size, stamp.changed_nanoseconds,
                        canonical_text(file.options));
  }
  return sha256(text);
}

}  // namespace assay::engine::embedded
