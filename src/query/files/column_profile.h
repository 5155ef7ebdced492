#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "query/files/column_plan.h"

namespace assay::files {

// What a file as a whole says about "1.234" and "1,234", which read two ways.
struct NumberLocale {
  std::optional<DecimalMark> of_separator;  // Commas go with a point; semicolons with a comma.
  std::optional<DecimalMark> of_other_columns;
};

// What a table as a whole says about values that read two ways, such as 1.234 and 03/04/2024.
struct TableHabits {
  std::optional<DecimalMark> mark_of_separator;  // Commas go with a point; semicolons with a comma.
  std::optional<DecimalMark> mark_of_columns;
  std::optional<DateOrder> order_of_columns;
};

// What stated a column's values.
enum class Notation : std::uint8_t {
  kText,         // Delimited text, where only the spelling tells a type.
  kJsonStrings,  // Strings alone.
  kJsonValues,   // Numbers or booleans, perhaps among strings.
};

struct ColumnContext {
  std::string_view table;  // As set_table_options takes it.
  TableHabits habits;
  Notation notation = Notation::kText;
  // Puts a place into words, such as "line 5".
  std::function<std::string(std::uint64_t)> name_place;
};

struct ColumnVerdict {
  ColumnPlan plan;
  std::string unit;  // Such as "$", "EUR" or "%".
  // The warning and the note complete "Column x ...".
  std::string warning;  // Could make a number wrong: shown with every result.
  std::string note;     // Explains the reading: shown by describe_table.
};

// Sees every value of a column, then picks the one type that holds them all unchanged.
class ColumnProfile {
 public:
  ColumnProfile() = default;
  // `name` is the column's name in the table. `options` is copied.
  ColumnProfile(std::string name, const TableOptions& options);

  // `place` is the line or record that a message should name.
  void observe(std::string_view text, std::uint64_t place);
  // Does observe() and plan.try_encode(), and reads the text only once.
  Encoded observe_and_encode(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                             std::string& out);
  // Takes in the values that follow those seen. `place_offset` is added to their places.
  void merge(const ColumnProfile& later, std::uint64_t place_offset = 0);

  // What was seen. Restore it into a new profile of the same name and options.
  json::Value save() const;
  void restore(const json::Value& saved);

  // Throws unreadable() when a value does not fit the type that the options give the column.
  ColumnVerdict decide(const ColumnContext& context) const;

  bool is_empty() const { return values_ == 0 && markers_.count == 0; }
  // The mark that the column's numbers prove, if they prove one.
  std::optional<DecimalMark> proven_mark() const;
  // Whether `text` is the sum of the numbers seen.
  bool adds_up_to(std::string_view text) const;

  // `place_word` is "line" or "record".
  ColumnVerdict decide(const NumberLocale& locale, std::string_view place_word) const;

 private:
  // Counts values of one sort, and keeps the first.
  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t place = 0;
    std::string text;

    void add(std::string_view value, std::uint64_t where);
    std::string describe(std::string_view place_word) const;
  };

  struct Numbers {
    Tally misses;
    int integer_digits = 0;
    int scale = 0;
    bool all_whole = true;
    bool all_doubles = true;
    bool has_infinity = false;
    bool has_long_amount = false;
    double sum = 0;
    double magnitude = 0;

    void add(const SpelledNumber& number);
    std::optional<ColumnPlan> plan(DecimalMark mark) const;
  };

  struct Dates {
    Tally misses;
    Tally out_of_range;
    Tally beyond_nanoseconds;
    Tally zoned;
    Tally unzoned;
    bool has_time = false;
    int scale = 0;

    void add(const SpelledDate& date, std::string_view text, std::uint64_t place);
  };

  bool observe_number(std::string_view text, std::uint64_t place);
  bool observe_date(std::string_view text, std::uint64_t place);
  bool is_plain_reading(const NumberLocale& locale, DecimalMark mark, bool is_decimal) const;
  ColumnVerdict decide_number(const NumberLocale& locale, std::string_view place_word) const;
  ColumnVerdict decide_date(std::string_view place_word) const;
  ColumnVerdict decide_text(std::string_view place_word) const;

  std::uint64_t values_ = 0;  // Neither empty nor a marker.
  std::uint64_t booleans_ = 0;
  std::uint64_t number_like_ = 0;
  std::uint64_t date_like_ = 0;
  Tally markers_;
  Tally codes_;
  Tally split_accents_;
  Tally two_way_numbers_;
  Tally two_way_dates_;
  std::set<char> order_separators_;  // Of the dates in which the order of day and month matters.
  std::array<Numbers, 2> numbers_;   // By DecimalMark.
  std::array<Dates, 2> dates_;       // By DateOrder.
};

// `separator` is 0 for a file that has none.
TableHabits habits_of(char separator, std::span<const ColumnProfile> columns);

}  // namespace assay::files
