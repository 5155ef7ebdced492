#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>

#include "query/files/table_options.h"
#include "query/files/values/column_plan.h"
#include "query/sql/names.h"

namespace assay::files {

// What a table as a whole says about values that read two ways, such as 1.234 and 03/04/2024.
struct TableHabits {
  std::optional<DecimalMark> mark_of_separator;  // Commas go with a point; semicolons with a comma.
  std::optional<DecimalMark> mark_of_columns;
  bool has_decimal_commas = false;  // In some column, even if another has points.
  std::optional<DateOrder> order_of_columns;
  char date_separator = 0;  // Of the dates that show that order.
};

// What stated a column's values.
enum class Notation : std::uint8_t {
  kText,         // Delimited text, where only the spelling tells a type.
  kJsonStrings,  // Strings alone.
  kJsonValues,   // Numbers or booleans, perhaps among strings.
};

struct ColumnContext {
  sql::TableName table;
  TableHabits habits;
  Notation notation = Notation::kText;
  // Puts a place into words, such as "line 5".
  std::function<std::string(std::uint64_t)> name_place;
};

struct ColumnVerdict {
  ColumnPlan plan;
  std::string unit;  // Such as "$", "EUR" or "%".
  // For floats that are all decimals as written: the most digits that one has after the point.
  std::optional<int> amount_scale;
  bool has_long_sum = false;     // The sum of those floats can have more digits than a float holds.
  bool has_far_dates = false;    // Days outside 1900 to 2299, which the Parquet reader refuses.
  bool may_merge_codes = false;  // It has numbers such as both 2.1 and 2.10.
  bool names_currencies = false;  // It is text that names more than one.
  // The warning and the note complete "Column x ...".
  std::string warning;  // Could make a number wrong: shown with every result.
  std::string note;     // Explains the reading: shown by describe_table.

  static ColumnVerdict stays_text(const std::string& reason);
  // Each adds a sentence such as "is read day-first."
  void warn(const std::string& sentence);
  void explain(const std::string& sentence);
};

// Counts values of one sort, and keeps the first.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t place = 0;
  std::string text;

  void add(std::string_view value, std::uint64_t where) {
    if (count++ == 0) keep(value, where);
  }
  void keep(std::string_view value, std::uint64_t where);
  void merge(const Tally& later, std::uint64_t place_offset);
  explicit operator bool() const { return count > 0; }

  static auto saved_members(auto& self) { return std::tie(self.count, self.place, self.text); }
};

// What the user has said about one column.
struct ColumnOptions {
  std::string name;
  std::optional<ColumnPlan> type;
  std::string type_name;  // As the user wrote it.
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
  std::string time_zone;
  NullTexts null_texts;
};

// A column whose type is being decided, with the wording that its messages share.
struct ColumnCase {
  const ColumnOptions& options;
  const ColumnContext& context;

  // Such as "'n/a' (line 5)".
  std::string first_of(const Tally& values) const;
  std::string call(const TableOptions& wanted) const { return options_call(context.table, wanted); }
  std::string call_for_type(const std::string& type) const {
    return call({.types = {{options.name, type}}});
  }
  // For values that cannot be read as `what`. Throws unreadable() if the user named the type.
  ColumnVerdict misfit(const Tally& values, std::string_view what) const;
};

}  // namespace assay::files
