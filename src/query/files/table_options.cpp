#include "query/files/table_options.h"

#include "query/files/listing.h"

namespace assay::files {

json::Object to_json(const TableOptions& options) {
  json::Object object;
  if (options.date_order)
    object["date_order"] = options.date_order == DateOrder::kDayFirst ? "dmy" : "mdy";
  if (options.decimal_mark)
    object["decimal_mark"] = options.decimal_mark == DecimalMark::kPoint ? "." : ",";
  if (!options.time_zone.empty()) object["time_zone"] = options.time_zone;
  if (options.separator) object["separator"] = std::string(1, *options.separator);
  if (options.header_row) object["header_row"] = *options.header_row;
  if (!options.sheet.empty()) object["sheet"] = options.sheet;
  if (options.null_values) object["null_values"] = json::strings(*options.null_values);
  json::Object types;
  for (const auto& [column, type] : options.types) types[column] = type;
  if (!types.empty()) object["types"] = std::move(types);
  if (!options.encoding.empty()) object["encoding"] = options.encoding;
  if (options.total_rows)
    object["total_rows"] = options.total_rows == TotalRows::kSkip ? "skip" : "keep";
  if (options.ragged_rows)
    object["ragged_rows"] = options.ragged_rows == RaggedRows::kSkip ? "skip" : "keep";
  if (options.quotes) object["quotes"] = options.quotes == Quotes::kEnclose ? "enclose" : "literal";
  if (options.add_across) object["add_across"] = json::strings(*options.add_across);
  return object;
}

std::string canonical_text(const TableOptions& options) {
  return json::write(to_json(options));
}

TableOptions overlaid(TableOptions general, const TableOptions& specific) {
  if (specific.date_order) general.date_order = specific.date_order;
  if (specific.decimal_mark) general.decimal_mark = specific.decimal_mark;
  if (!specific.time_zone.empty()) general.time_zone = specific.time_zone;
  if (specific.separator) general.separator = specific.separator;
  if (specific.header_row) general.header_row = specific.header_row;
  if (!specific.sheet.empty()) general.sheet = specific.sheet;
  if (specific.null_values) general.null_values = specific.null_values;
  for (const auto& [column, type] : specific.types) general.types[column] = type;
  if (!specific.encoding.empty()) general.encoding = specific.encoding;
  if (specific.total_rows) general.total_rows = specific.total_rows;
  if (specific.ragged_rows) general.ragged_rows = specific.ragged_rows;
  if (specific.quotes) general.quotes = specific.quotes;
  if (specific.add_across) general.add_across = specific.add_across;
  return general;
}

std::string options_call(const sql::TableName& table, const TableOptions& wanted) {
  json::Object arguments{{"table", table.table}};
  if (!table.database.empty() && table.database != kTopDatabase)
    arguments["database"] = table.database;
  arguments["options"] = to_json(wanted);
  return "set_table_options(" + json::write(arguments) + ")";
}

}  // namespace assay::files
