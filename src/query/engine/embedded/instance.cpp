#include "query/engine/embedded/instance.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using sql::clickhouse::quote_name;
using sql::clickhouse::quote_table;

// Of a table that is read through a view.
sql::TableName raw_name(const TableFile& file) {
  return {"_assay", file.path.filename()};
}

// A statement that was given up on may or may not have taken effect, so these are not given up on.
CallContext unhurried() {
  constexpr double kSeconds = 60;
  return CallContext().with_timeout(kSeconds);
}

}  // namespace

Instance::Instance(const fs::path& program, Setup setup, const files::Listing& listing,
                   const sql::Scope& scope)
    : databases_{std::string(files::kTopDatabase)} {
  for (const auto& [name, source] : listing.tables) {
    if (source.format != files::Format::kParquet || !scope.permits(name.database)) continue;
    if (const auto stamp = stamp_of(source.path)) {
      granted_.insert(stamp->inode);
      setup.readable.push_back(fs::absolute(source.path));
    }
  }
  child_ = std::make_unique<Child>(program, setup);
}

void Instance::forget_removed(const std::shared_ptr<const files::Listing>& listing,
                              const CallContext& context) {
  child_->confinement(context);
  const auto lock = lock_or_give_up(administering_, context);
  if (listing == listing_) return;
  for (auto table = attached_.begin(); table != attached_.end();) {
    if (listing->tables.contains(table->first)) {
      ++table;
      continue;
    }
    child_->administer("DROP TABLE IF EXISTS " + quote_table(table->first), unhurried());
    drop_raw_table(table->second);
    table = attached_.erase(table);
  }
  listing_ = listing;
}

void Instance::add_database(const std::string& name, const CallContext& context) {
  const auto lock = lock_or_give_up(administering_, context);
  create_database(name, unhurried());
}

void Instance::administer(const std::string& sql) {
  const auto lock = lock_or_give_up(administering_, unhurried());
  child_->administer(sql, unhurried());
}

void Instance::create_database(const std::string& name, const CallContext& context) {
  if (databases_.contains(name)) return;
  child_->administer("CREATE DATABASE IF NOT EXISTS " + quote_name(name) + " ENGINE = Atomic",
                     context);
  databases_.insert(name);
}

std::shared_ptr<const TablePlan> Instance::attach(const sql::TableName& name,
                                                  const std::shared_ptr<const TableFile>& file,
                                                  const CallContext& context) {
  const auto lock = lock_or_give_up(administering_, context);
  const auto known = attached_.find(name);
  if (known != attached_.end()) {
    // A query that began before the file changed must not put its old state back for the others.
    const TableFile& attached = *known->second.file;
    const bool is_newer =
        (&attached != file.get() && attached.source.path == file->source.path &&
         attached.is_current() && !file->is_current()) ||
        (!file->source.parts.empty() && attached.source.part_rows > file->source.part_rows);
    if (&attached == file.get() || is_newer) return known->second.plan;
  }
  try {
    const auto plan = std::make_shared<const TablePlan>(plan_table(
        *file, [&](const std::string& sql) { return child_->administer(sql, context); }));
    create_table(name, *file, *plan);
    if (known != attached_.end()) drop_raw_table(known->second);
    attached_[name] = {file, plan};
    return plan;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed && error.code() != ErrorCode::kNotFound) throw;
    throw Error(ErrorCode::kQueryFailed,
                unreadable_sentence(file->source, replace_all(error.what(), file->engine_path(),
                                                              file->source.label)),
                "Mend the file: it is read again when it changes.");
  }
}

void Instance::create_table(const sql::TableName& name, const TableFile& file,
                            const TablePlan& plan) {
  const sql::TableName raw = plan.replacements.empty() ? name : raw_name(file);
  create_database(name.database, unhurried());
  create_database(raw.database, unhurried());
  child_->administer(fmt::format("CREATE OR REPLACE TABLE {} ({}) ENGINE = {}", quote_table(raw),
                                 join(plan.columns, ", "), file.engine_clause()),
                     unhurried());
  if (raw == name) return;
  child_->administer(
      fmt::format("CREATE OR REPLACE VIEW {} AS SELECT * REPLACE ({}) FROM {}", quote_table(name),
                  join(plan.replacements, ", "), quote_table(raw)),
      unhurried());
}

void Instance::drop_raw_table(const Attached& table) {
  if (table.plan->replacements.empty()) return;
  child_->administer("DROP TABLE IF EXISTS " + quote_table(raw_name(*table.file)), unhurried());
}

}  // namespace assay::engine::embedded
