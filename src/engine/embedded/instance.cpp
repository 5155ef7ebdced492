#include "engine/embedded/instance.h"

#include <fmt/core.h>

#include "base/text.h"
#include "files/column_plan.h"
#include "sql/clickhouse_lexer.h"
#include "sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;
using sql::clickhouse::quote_table;

// A Parquet timestamp that names no zone is a clock's reading, and must not come back as UTC.
std::string mark_zoneless(std::string_view type) {
  const auto tokens = sql::clickhouse::tokenize(type);
  std::string marked;
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end(); cursor.take()) {
    if (!cursor.peek().is("DateTime64") || !cursor.peek(1).is("(") || !cursor.peek(3).is(")"))
      continue;
    const auto* const closer = cursor.peek(3).text.begin();
    marked.append(type.begin(), closer).append(", " + quote_string(files::kNoTimeZone));
    type = {closer, type.end()};
  }
  return marked.append(type);
}

// A statement that was given up on may or may not have taken effect, so these are not given up on.
Control unhurried() {
  constexpr double kSeconds = 60;
  return Control().with_timeout(kSeconds);
}

}  // namespace

Instance::Instance(const fs::path& program, Setup setup, const files::Listing& listing,
                   const sql::Scope& scope)
    : databases_{std::string(files::kTopDatabase)} {
  for (const auto& [name, source] : listing.tables) {
    if (source.format != files::Format::kParquet || !scope.permits(name.database)) continue;
    if (const auto stamp = files::stamp_of(source.path)) {
      granted_.insert(stamp->inode);
      setup.readable.push_back(fs::absolute(source.path));
    }
  }
  child_ = std::make_unique<Child>(program, setup);
}

void Instance::forget_removed(const std::shared_ptr<const files::Listing>& listing,
                              const Control& control) {
  child_->confinement(control);
  const auto lock = lock_patiently(administering_, control);
  if (listing == listing_) return;
  for (auto table = attached_.begin(); table != attached_.end();) {
    if (listing->tables.contains(table->first)) {
      ++table;
      continue;
    }
    child_->administer("DROP TABLE IF EXISTS " + quote_table(table->first), unhurried());
    table = attached_.erase(table);
  }
  listing_ = listing;
}

void Instance::add_database(const std::string& name, const Control& control) {
  const auto lock = lock_patiently(administering_, control);
  create_database(name, unhurried());
}

void Instance::create_database(const std::string& name, const Control& control) {
  if (databases_.contains(name)) return;
  child_->administer("CREATE DATABASE IF NOT EXISTS " + quote_name(name) + " ENGINE = Atomic",
                     control);
  databases_.insert(name);
}

std::string Instance::column_list(const TableFile& file, const Control& control) {
  std::vector<std::string> columns;
  for (const files::TableCopy::Column& column : file.copy.columns) {
    columns.push_back(quote_name(column.name) + " " + column.type);
  }
  if (file.is_parquet()) {
    const TextRows described = child_->administer(
        fmt::format("DESCRIBE TABLE file({}, Parquet)", quote_string(file.engine_path())), control);
    for (const auto& row : described.rows()) {
      columns.push_back(quote_name(row.at(0)) + " " + mark_zoneless(row.at(1)));
    }
  }
  return join(columns, ", ");
}

void Instance::attach(const sql::TableName& name, const std::shared_ptr<const TableFile>& file,
                      const Control& control) {
  const auto lock = lock_patiently(administering_, control);
  if (const auto known = attached_.find(name); known != attached_.end() && known->second == file)
    return;
  try {
    create_database(name.database, unhurried());
    child_->administer(
        fmt::format("CREATE OR REPLACE TABLE {} ({}) ENGINE = File({}, {})", quote_table(name),
                    column_list(*file, control), file->is_parquet() ? "Parquet" : "Native",
                    quote_string(file->engine_path())),
        unhurried());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed && error.code() != ErrorCode::kNotFound) throw;
    throw Error(ErrorCode::kQueryFailed,
                unreadable_sentence(file->source, replace_all(error.what(), file->engine_path(),
                                                              file->source.label)));
  }
  attached_[name] = file;
}

}  // namespace assay::engine::embedded
