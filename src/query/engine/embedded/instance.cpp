#include "query/engine/embedded/instance.h"

#include <algorithm>
#include <vector>

#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using sql::clickhouse::quote_name;
using sql::clickhouse::quote_table;

// A statement that was given up on may or may not have taken effect, so these are not given up on.
CallContext unhurried() {
  constexpr double kSeconds = 60;
  return CallContext().with_timeout(kSeconds);
}

// A query that began before the file changed must not put its old state back for the others.
bool is_newer(const LoadedTable& attached, const LoadedTable& table) {
  const files::DataFile& source = table.source();
  return (attached.source() == source && attached.is_current() && !table.is_current()) ||
         (!source.parts.empty() && attached.source().part_rows > source.part_rows);
}

}  // namespace

Instance::Instance(const fs::path& program, Setup setup, const ServedTables& tables)
    : folder_(setup.tables_folder), databases_{std::string(files::kTopDatabase)} {
  for (const auto& [name, source] : tables.listing().tables) {
    if (!tables.permits(name)) continue;
    for (const files::DataFile& file : files_of(source)) {
      const auto stamp =
          file.format == files::Format::kParquet ? stamp_of(file.path) : std::nullopt;
      // A rule for a folder would open all that is in it.
      if (std::error_code ignored;
          stamp && !granted_.contains(stamp->inode) && fs::is_regular_file(file.path, ignored)) {
        granted_.insert(stamp->inode);
        setup.readable.push_back(fs::absolute(file.path));
      }
    }
  }
  child_ = std::make_unique<Child>(program, setup);
}

bool Instance::may_read(const LoadedTable& table) const {
  return std::ranges::all_of(table.inodes(),
                             [&](const Inode& inode) { return granted_.contains(inode); });
}

void Instance::forget_removed(const std::shared_ptr<const ServedTables>& tables,
                              const CallContext& context) {
  child_->confinement(context);
  const auto lock = lock_or_give_up(administering_, context);
  std::set<sql::TableName> gone;
  // Which tables a file holds depends on its content, and on the options that read it.
  for (const sql::TableName& name : inner_) {
    if (!attached_.at(name).table.is_current() ||
        (tables_ && tables->options() != tables_->options()))
      gone.insert(name);
  }
  if (tables != tables_) {
    for (const auto& [name, attached] : attached_) {
      if (!tables->listed(attached.table.table->listed_name)) gone.insert(name);
    }
  }
  for (const sql::TableName& name : gone) drop(name);
  tables_ = tables;
}

void Instance::add_database(const std::string& name, const CallContext& context) {
  const auto lock = lock_or_give_up(administering_, context);
  create_database(name);
}

void Instance::administer(const std::string& sql) {
  const auto lock = lock_or_give_up(administering_, unhurried());
  child_->administer(sql, unhurried());
}

void Instance::create_database(const std::string& name) {
  if (databases_.contains(name)) return;
  child_->administer("CREATE DATABASE IF NOT EXISTS " + quote_name(name) + " ENGINE = Atomic",
                     unhurried());
  databases_.insert(name);
}

std::shared_ptr<const Attachment> Instance::attach(const LoadedTable& table,
                                                   const CallContext& context) {
  const sql::TableName& name = table.source().name;
  const auto lock = lock_or_give_up(administering_, context);
  const auto known = attached_.find(name);
  if (known != attached_.end()) {
    const LoadedTable& attached = known->second.table;
    if ((attached.file == table.file && attached.set == table.set) || is_newer(attached, table))
      return known->second.attachment;
  }
  const auto attachment = std::make_shared<Attachment>();
  const Attaching engine{
      .ask = [&](const std::string& sql) { return child_->administer(sql, context); },
      .define =
          [&](const std::string& sql) {
            if (!attachment->helper_tables.empty()) create_database(std::string(kOwnDatabase));
            return child_->administer(sql, unhurried());
          },
      .folder = folder_,
      .context = context};
  try {
    create_database(name.database);
    attach_table(name, table, engine, *attachment);
  } catch (const Error& error) {
    if (child_->is_alive()) drop_helpers(*attachment);
    if (error.code() != ErrorCode::kQueryFailed && error.code() != ErrorCode::kNotFound) throw;
    throw Error(ErrorCode::kQueryFailed,
                unreadable_sentence(table.source(), attachment->relabel(error.what())),
                "Mend the file: it is read again when it changes.");
  }
  if (known != attached_.end()) drop_helpers(*known->second.attachment);
  attached_[name] = {table, attachment};
  inner_.erase(name);
  if (table.table->is_inner()) inner_.insert(name);
  return attachment;
}

void Instance::drop(const sql::TableName& name) {
  child_->administer("DROP TABLE IF EXISTS " + quote_table(name), unhurried());
  drop_helpers(*attached_.at(name).attachment);
  attached_.erase(name);
  inner_.erase(name);
}

void Instance::drop_helpers(const Attachment& attachment) {
  for (const std::string& table : attachment.helper_tables)
    child_->administer("DROP TABLE IF EXISTS " + table, unhurried());
}

}  // namespace assay::engine::embedded
