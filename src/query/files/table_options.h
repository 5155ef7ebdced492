#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/sql/names.h"

namespace assay::files {

// Matters only for dates such as 03/04/2024.
enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };

// 1,234.5 or 1.234,5. Spaces and apostrophes group thousands in both.
enum class DecimalMark : std::uint8_t { kPoint, kComma };

// What to do with rows that are labelled as totals, where assay cannot tell whether they are data.
enum class TotalRows : std::uint8_t { kSkip, kKeep };

// What to do with rows whose width is not the usual one, where their values may be out of place.
enum class RaggedRows : std::uint8_t { kSkip, kKeep };

// Whether a quote at the start of a field encloses a value, or is a character like any other.
enum class Quotes : std::uint8_t { kEnclose, kLiteral };

// What a user has said about how to read a table. An empty member leaves the choice to assay.
struct TableOptions {
  std::optional<DateOrder> date_order;
  std::optional<DecimalMark> decimal_mark;
  std::string time_zone;  // Of the times that name none.
  std::optional<char> separator;
  std::optional<std::uint64_t> header_row;  // From 1, as an editor counts. 0 means no header.
  std::string sheet;
  std::optional<std::vector<std::string>> null_values;
  std::map<std::string, std::string> types;  // By column name.
  std::string encoding;                      // As iconv names it.
  std::optional<TotalRows> total_rows;
  std::optional<RaggedRows> ragged_rows;
  std::optional<Quotes> quotes;
  // Columns, such as _file or a currency's, whose differing values do not keep a sum from being
  // made.
  std::optional<std::vector<std::string>> add_across;

  bool operator==(const TableOptions&) const = default;
};

using OptionsByTable = std::map<sql::TableName, TableOptions>;

// The options that are set, as set_table_options takes them.
json::Object to_json(const TableOptions& options);

// Text that is equal exactly when the options are, in every process.
std::string canonical_text(const TableOptions& options);

// `general`, with each option that `specific` sets in its place. Types are merged by column.
TableOptions overlaid(TableOptions general, const TableOptions& specific);

// The call that adds `wanted` to a table's options, for a message:
//   set_table_options({"table":"orders","options":{"date_order":"dmy"}})
std::string options_call(const sql::TableName& table, const TableOptions& wanted);

}  // namespace assay::files
