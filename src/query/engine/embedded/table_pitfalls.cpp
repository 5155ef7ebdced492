#include "query/engine/embedded/table_pitfalls.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/files/values/unit_spelling.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

Pitfall pitfall_of_lost(const files::LostColumn& column) {
  const std::string name = abbreviate(column.name);
  return {
      .kind = Pitfall::Kind::kLostColumn,
      .key = std::string(files::kFileColumn),
      .columns = {column.name},
      .lacking = column.files,
      .cause = fmt::format("{} of its files, such as {}, lack(s) the column {}, which earlier "
                           "ones have. So this would cover only a part of the rows.",
                           column.files.size(), column.files.back(), name),
      .remedy = fmt::format("If the column was renamed or dropped by mistake, mend the file. To "
                            "leave those rows out, add WHERE {} IS NOT NULL.",
                            sql::clickhouse::quote_name(column.name))};
}

bool is_allowed(const Pitfall& pitfall, const files::DataFile& source) {
  return source.options.add_across && contains(*source.options.add_across, pitfall.key);
}

}  // namespace

std::string_view plain_type(const files::TableCopy::Column& column) {
  std::string_view type = column.type;
  while (consume(type, "Nullable(") || consume(type, "LowCardinality(")) type.remove_suffix(1);
  return type;
}

bool is_numeric(const files::TableCopy::Column& column) {
  const std::string_view type = plain_type(column);
  return type.starts_with("Int") || type.starts_with("UInt") || type.starts_with("Float") ||
         type.starts_with("Decimal");
}

std::vector<Pitfall> pitfalls_of_values(const LoadedTable& table) {
  std::vector<Pitfall> pitfalls;
  if (table.is_parquet()) return pitfalls;
  for (const files::TableCopy::Column& column : table.file->copy.columns) {
    const auto add = [&](Pitfall::Kind kind, std::string cause) {
      pitfalls.push_back({.kind = kind,
                          .table = table.source().name,
                          .columns = {column.name},
                          .cause = std::move(cause)});
    };
    const auto scale = [&](std::string_view value) {
      return fmt::format("In the column {} of {}, 45% is {}.", abbreviate(column.name),
                         table.source().label, value);
    };
    if (column.may_merge_codes)
      add(Pitfall::Kind::kMergedCodes, table.source().label + ": " + column.explanation);
    if (files::is_percent_sign(column.unit)) add(Pitfall::Kind::kPercents, scale("45"));
    if (column.unit == files::kFractionUnit) add(Pitfall::Kind::kFractions, scale("0.45"));
  }
  const files::DataFile& source = table.source();
  for (Pitfall& doubt :
       find_mixed_currencies({.source = source, .columns = table.file->copy.columns})) {
    if (!doubt.remedy.empty() || is_allowed(doubt, source)) continue;
    doubt.table = source.name;
    doubt.cause.insert(0, source.label + ": ");
    pitfalls.push_back(std::move(doubt));
  }
  return pitfalls;
}

std::vector<HiddenNulls> hidden_nulls_of(const files::TableCopy& copy) {
  std::vector<HiddenNulls> hidden;
  for (const files::TableCopy::Column& column : copy.columns) {
    std::vector<files::NullGroup> groups = column.null_groups;
    if (column.filled_rows.value_or(copy.rows) != copy.rows) groups.push_back({column.name});
    for (const auto& [name, is_item] : groups) {
      hidden.push_back({name, is_item,
                        fmt::format("Where {}{} is null or missing, it is read as an empty array "
                                    "or object.",
                                    is_item ? "an item of " : "", abbreviate(name))});
    }
  }
  return hidden;
}

std::vector<Pitfall> pitfalls_of_rows(const TableUnderStudy& table) {
  std::vector<Pitfall> pitfalls = find_mixed_currencies(table);
  if (auto found = find_files_that_do_not_add_up(table)) pitfalls.push_back(std::move(*found));
  for (const files::LostColumn& column : table.lost_columns)
    pitfalls.push_back(pitfall_of_lost(column));

  const files::DataFile& source = table.source;
  const auto allowed = source.options.add_across.value_or(std::vector<std::string>());
  std::erase_if(pitfalls, [&](const Pitfall& each) {
    return each.remedy.empty() || is_allowed(each, source);
  });
  for (Pitfall& pitfall : pitfalls) {
    pitfall.table = source.name;
    pitfall.cause.insert(0, source.label + ": ");
    files::TableOptions wanted{.add_across = allowed};
    wanted.add_across->push_back(pitfall.key);
    pitfall.remedy += fmt::format(" If such sums are right for this table, call {}.",
                                  options_call(source.name, wanted));
  }
  for (const HiddenNulls& each : table.hidden_nulls) {
    pitfalls.push_back(
        {.kind = each.is_item ? Pitfall::Kind::kHiddenItems : Pitfall::Kind::kHiddenNulls,
         .table = source.name,
         .columns = {each.name},
         .cause = fmt::format("{}: {} So this would miss those NULLs.", source.label, each.cause),
         .remedy = "To find the lists that are NULL or empty, use empty(x). For a struct, test one "
                   "of its fields."});
  }
  return pitfalls;
}

}  // namespace assay::engine::embedded
