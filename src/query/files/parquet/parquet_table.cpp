#include "query/files/parquet/parquet_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/parquet/parquet_file.h"
#include "query/files/shapes.h"

namespace assay::files {
namespace {

using StoredColumns = std::vector<ParquetFile::Column>;

// Fills in the groups' members, and returns the columns of each group.
std::vector<StoredColumns> group_by_schema(const std::vector<DataFile>& members,
                                           ParquetTable& table, const CallContext& context) {
  std::vector<StoredColumns> schemas;
  std::map<std::string, std::size_t> known;
  std::string fault;
  for (const DataFile& member : members) {
    context.check();
    try {
      const ParquetFile file(member.path);
      const auto [found, is_new] = known.emplace(file.schema_bytes(), schemas.size());
      if (is_new) schemas.push_back(file.columns());
      table.groups.resize(schemas.size());
      table.groups[found->second].members.push_back(member);
    } catch (const Error& error) {
      if (fault.empty()) fault = fmt::format("{}: {}", member.label, error.what());
      table.damaged.push_back(member);
    }
  }
  if (fault.empty()) return schemas;
  if (schemas.empty() || members.front().partition_values.empty()) throw unreadable(fault);
  table.notes.push_back(
      fmt::format("{} of its files cannot be read, so a query that needs one fails. {}.",
                  table.damaged.size(), fault));
  return schemas;
}

ParquetTable lay_out_by_name(const DataFile& source, const CallContext& context) {
  ParquetTable table{.has_file_column = true};
  const std::vector<StoredColumns> schemas = group_by_schema(source.members, table, context);
  DataFile readable{.partition_columns = source.partition_columns};
  std::vector<std::vector<std::string>> names;
  std::vector<std::size_t> firsts;  // The place in `readable` of each group's first member.
  for (std::size_t group = 0; group < schemas.size(); ++group) {
    firsts.push_back(names.size());
    for (const DataFile& member : table.groups[group].members) {
      readable.members.push_back(member);
      names.emplace_back();
      for (const ParquetFile::Column& column : schemas[group]) names.back().push_back(column.name);
      // Files of one schema lack nothing.
      if (schemas.size() == 1) break;
    }
  }
  const CombinedColumns combined = combine_columns(readable, names);
  for (const std::string& name : combined.names) table.columns.push_back({name, "String"});
  for (const std::size_t at : combined.partitions) {
    const PartitionColumn& column = source.partition_columns[at];
    table.columns.push_back({column.name, column.type, at});
  }
  for (std::size_t group = 0; group < schemas.size(); ++group) {
    std::vector<std::string>& stored = table.groups[group].stored_names;
    stored.resize(table.columns.size());
    for (std::size_t at = 0; at < schemas[group].size(); ++at) {
      const ParquetFile::Column& column = schemas[group][at];
      if (!column.has_no_type) stored[combined.places[firsts[group]][at]] = column.name;
    }
  }
  table.notes.insert(table.notes.end(), combined.notes.begin(), combined.notes.end());
  table.warnings = combined.warnings;
  table.lost_columns = combined.lost;
  return table;
}

std::string stored_name_of(const LoggedColumn& column, const StoredColumns& schema,
                           const DataFile& member) {
  const bool has_ids = column.field_id && std::ranges::any_of(schema, [](const auto& each) {
                         return each.field_id.has_value();
                       });
  const auto found = std::ranges::find_if(schema, [&](const ParquetFile::Column& each) {
    return has_ids ? each.field_id == column.field_id
                   : equals_ignoring_case(each.name, column.stored_name);
  });
  if (found != schema.end()) return found->has_no_type ? "" : found->name;
  if (has_ids || (!column.stored_name.empty() && !column.has_outside_values)) return {};
  throw unreadable(fmt::format("{} has no field ids, so its values of column {} cannot be found",
                               member.label, column.name));
}

ParquetTable lay_out_by_log(const LoggedTable& logged, const CallContext& context) {
  ParquetTable table{.notes = {logged.note}};
  const std::vector<StoredColumns> schemas = group_by_schema(logged.members, table, context);
  std::size_t partitions = 0;
  for (const LoggedColumn& column : logged.columns) {
    table.columns.push_back({column.name, column.type.empty() ? "String" : column.type});
    if (column.is_partition) table.columns.back().partition = partitions++;
    for (std::size_t at = 0; at < schemas.size(); ++at) {
      ParquetTable::Group& group = table.groups[at];
      group.stored_names.push_back(
          column.is_partition ? "" : stored_name_of(column, schemas[at], group.members.front()));
    }
  }
  return table;
}

}  // namespace

ParquetTable lay_out_parquet_table(const DataFile& table, const RecordReader& read,
                                   const CallContext& context) {
  if (table.format == Format::kParquet) return lay_out_by_name(table, context);
  const auto read_log = table.format == Format::kDelta ? read_delta_log : read_iceberg_log;
  return lay_out_by_log(read_log(table, read, context), context);
}

}  // namespace assay::files
