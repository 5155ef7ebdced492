#include "query/engine/embedded/attachment.h"

#include <fmt/core.h>

#include <ranges>

#include "base/hash.h"
#include "base/text.h"
#include "query/engine/embedded/parquet_view.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;
using sql::clickhouse::quote_table;

template <class Columns>
void define_table(const std::string& quoted, const Columns& columns, std::string_view clause,
                  const Attaching& engine, Attachment& attachment) {
  std::vector<std::string> definitions;
  for (const auto& column : columns) {
    definitions.push_back(quote_name(column.name) + " " + column.type);
    if (!column.explanation.empty()) attachment.explanations[column.name] = column.explanation;
  }
  engine.define(fmt::format("CREATE OR REPLACE TABLE {} ({}) ENGINE = {}", quoted,
                            join(definitions, ", "), clause));
}

void keep_plan(const ParquetPlan& plan, Attachment& attachment) {
  const auto add = [](auto& all, const auto& more) {
    for (const auto& each : more) {
      if (!contains(all, each)) all.push_back(each);
    }
  };
  add(attachment.warnings, plan.warnings);
  add(attachment.notes, plan.notes);
  add(attachment.hidden_nulls, plan.hidden_nulls);
  add(attachment.helper_tables, plan.helper_tables);
}

}  // namespace

Attachment::~Attachment() {
  std::error_code ignored;
  if (!links.empty()) fs::remove_all(links, ignored);
}

std::string Attachment::relabel(std::string message) const {
  // A path that starts another one comes after it here.
  for (const auto& [path, label] : std::views::reverse(labels))
    message = replace_all(message, path, label);
  return message;
}

std::string select_from_parquet(const ParquetPlan& plan, const std::string& pattern,
                                std::string_view further, const Attaching& engine,
                                Attachment& attachment) {
  keep_plan(plan, attachment);
  const std::string raw = quote_table({std::string(kOwnDatabase), random_id("")});
  attachment.helper_tables.push_back(raw);
  define_table(raw, plan.columns, fmt::format("File(Parquet, {})", quote_string(pattern)), engine,
               attachment);
  const std::string mended =
      plan.replacements.empty() ? "" : fmt::format(" REPLACE ({})", join(plan.replacements, ", "));
  return fmt::format("SELECT *{}{} FROM {}", mended, further, raw);
}

void attach_table(const sql::TableName& name, const LoadedTable& table, const Attaching& engine,
                  Attachment& attachment) {
  const auto define_view = [&](const std::string& select) {
    engine.define(fmt::format("CREATE OR REPLACE VIEW {} AS {}", quote_table(name), select));
  };
  if (table.set) {
    define_view(select_from_parquet_set(table.set->table->source, engine, attachment));
    return;
  }
  const TableFile& file = *table.file;
  attachment.labels[file.engine_path()] = file.source.label;
  if (!file.is_parquet()) {
    attachment.warnings = file.copy.warnings;
    attachment.notes = file.copy.notes;
    define_table(quote_table(name), file.copy.columns, file.engine_clause(), engine, attachment);
    return;
  }
  const ParquetPlan plan =
      plan_parquet({file.engine_path(), {{file.path, file.engine_path()}}}, engine.ask);
  if (plan.replacements.empty()) {
    keep_plan(plan, attachment);
    define_table(quote_table(name), plan.columns, file.engine_clause(), engine, attachment);
  } else {
    define_view(select_from_parquet(plan, file.engine_path(), "", engine, attachment));
  }
}

}  // namespace assay::engine::embedded
