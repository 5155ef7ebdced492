#include "features/reports/claims/data/dataset.h"

#include <cmath>

#include "base/text.h"
#include "features/reports/claims/data/family.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/inputs.h"

namespace assay::reports::claims {
namespace {

using Length = Period::Length;

double value_of(const json::Value& cell) {
  const auto value =
      cell.is_number() ? cell.to_number<double>() : parse_number<double>(json::text_of(cell));
  return value && std::isfinite(*value) ? *value : NAN;
}

// What a whole number in a column such as `year` or `month` stands for.
std::optional<Period> period_of_number(Length length, double value) {
  const int number =
      value >= 0 && value < 1e8 && value == std::floor(value) ? static_cast<int>(value) : -1;
  const auto within = [&](int least, int most) { return number >= least && number <= most; };
  if (length == Length::kYear && within(1900, 2200)) return Period{.year = number};
  if (length == Length::kQuarter && within(1, 4)) return Period::around(0, number * 3, length);
  if (length == Length::kMonth && (within(1, 12) || within(190001, 220012)) && number % 100 >= 1 &&
      number % 100 <= 12)
    return Period::around(number / 100, number % 100, length);
  if (length == Length::kWeek && within(1, 53)) return Period{.length = length, .week = number};
  if (length == Length::kHour && within(0, 23)) return Period{.length = length, .hour = number};
  return std::nullopt;
}

// The length that a name such as order_year or hour_of_day has for its subject.
std::optional<Length> length_in_name(const Name& name) {
  if (name.empty()) return std::nullopt;
  const bool leads = name.size() > 1 && is_one_of(name[1].text, {"of", "num", "number", "no"});
  const bool is_divisor =
      name.size() > 1 &&
      is_one_of(name[name.size() - 2].text, {"per", "last", "this", "prior", "previous"});
  const std::string& word = leads ? name.front().text : name.back().text;
  return is_divisor || word.ends_with('s') || word.ends_with("ly") ? std::nullopt
                                                                   : length_named(word);
}

bool is_limited(const std::string& statement, std::size_t rows) {
  const std::vector<Token> tokens =
      tokens_of(statement.substr(statement.size() - std::min<std::size_t>(statement.size(), 4000)));
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_one_of(tokens[at].word, {"limit", "first"}) &&
        word_at(tokens, at + 1) == std::to_string(rows))
      return true;
  }
  return false;
}

// Sorts a result's columns into dimensions and measures.
class DatasetBuilder {
 public:
  explicit DatasetBuilder(const ResultTable& table)
      : table_(table), statement_(to_lower(sql_with_parts(table.receipt()))) {
    for (std::size_t column = 0; column < table.width(); ++column)
      names_.push_back(read_column_name(table.name(column)));
    // A lone "apr" is no month.
    const auto is_dated = [](const ColumnName& name) { return name.period.has_value(); };
    if (const auto lone = std::ranges::find_if(names_, is_dated);
        std::ranges::count_if(names_, is_dated) == 1 && lone->period->length == Length::kMonth)
      *lone = read_column_name(table.name(lone - names_.begin()), /*may_hold_period=*/false);
    for (std::size_t column = 0; column < table.width(); ++column)
      (table.kind(column) != ResultTable::Kind::kNumber || is_key(column) ? keys_ : numbers_)
          .push_back(column);
  }

  std::vector<Dataset> build() {
    MemberIds details;
    MemberIds totals;
    const bool has_rollup = std::ranges::any_of(
        std::array{"rollup", "cube(", "cube (", "with cube", "grouping sets", "with totals"},
        [&](const char* word) { return statement_.find(word) != std::string::npos; });
    for (std::uint32_t row = 0; row < table_.size(); ++row) {
      const auto count = std::ranges::count_if(keys_, [&](std::size_t column) {
        return is_total(table_.cell(row, column), has_rollup);
      });
      if (count == 0 || table_.size() == 1)
        details.push_back(row);
      else if (count == std::ssize(keys_))
        totals.push_back(row);
    }
    add(details, keys_);
    if (totals.size() == 1) add(totals, {});
    return std::move(datasets_);
  }

 private:
  static bool is_total(const json::Value& cell, bool has_rollup) {
    const std::string_view text = json::text_of(cell);
    return cell.is_null() ? has_rollup
                          : text.size() < 12 &&
                                is_one_of(to_lower(text),
                                          {"total", "totals", "grand total", "overall", "all"});
  }

  // Whether a column of numbers tells rows apart, as a year or an id does.
  bool is_key(std::size_t column) const {
    const Name& name = names_[column].words;
    const auto length = length_in_name(name);
    const auto all = [&](auto test) {
      return std::ranges::all_of(table_.rows(), [&](const json::Value& row) {
        return row.at(column).is_null() || test(value_of(row.at(column)));
      });
    };
    if (name.empty() || names_[column].period) return false;
    if (length && all([&](double value) { return period_of_number(*length, value).has_value(); }))
      return true;
    if (is_one_of(name.back().text, {"id", "key", "code", "no"})) return true;
    const bool sounds_measured = std::ranges::any_of(name, [](const NameWord& word) {
      return word.vocabulary->has(Vocabulary::kMoney | Vocabulary::kVague) &&
             !length_named(word.text);
    });
    return column == 0 && table_.size() > 1 && table_.width() > 1 && !sounds_measured &&
           (length_named(name.back().text) || !name.back().text.ends_with('s')) &&
           all([](double value) { return value == std::floor(value); });
  }

  std::optional<std::vector<Period>> periods_in(std::size_t column, const MemberIds& rows) const {
    const bool is_number = table_.kind(column) == ResultTable::Kind::kNumber;
    const auto length = length_in_name(names_[column].words);
    std::vector<Period> periods;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const json::Value& cell = table_.cell(rows[at], column);
      const std::optional<Period> period = at > 0 && cell == table_.cell(rows[at - 1], column)
                                               ? periods.back()
                                           : !is_number ? period_of_cell(json::text_of(cell))
                                           : length     ? period_of_number(*length, value_of(cell))
                                                        : std::nullopt;
      if (!period) return std::nullopt;
      periods.push_back(*period);
    }
    return periods;
  }

  // Adds a column's periods to the rows' own, as a month is added to a year.
  static bool merge_periods(std::vector<Period>& times, const std::vector<Period>& more) {
    if (times.empty()) {
      times = more;
      return true;
    }
    std::vector<Period> merged = times;
    for (std::size_t at = 0; at < merged.size(); ++at) {
      if (!merged[at].merge(more[at])) return false;
    }
    times = std::move(merged);
    return true;
  }

  Dimension labels_in(std::size_t column, const MemberIds& rows) const {
    std::vector<std::string> cells;
    cells.reserve(rows.size());
    for (const std::uint32_t row : rows) cells.push_back(text_of_cell(table_.cell(row, column)));
    Dimension dimension = label_dimension(cells);
    dimension.name = table_.name(column);
    dimension.is_numeric = table_.kind(column) == ResultTable::Kind::kNumber;
    for (const NameWord& word : names_[column].words) {
      if (!is_one_of(word.text, {"id", "name", "key", "code", "no", "of"}))
        dimension.nouns.push_back(singular(word.text));
    }
    return dimension;
  }

  void add(const MemberIds& rows, std::span<const std::size_t> keys) {
    if (rows.empty()) return;
    Dataset dataset{
        .table = &table_,
        .source_rows = rows,
        .is_truncated = table_.receipt().truncated || warehouse::withholds_groups(table_.receipt()),
        .is_limited = rows.size() > 1 && is_limited(statement_, table_.size()),
        .statement = statement_ + to_lower(json::write(table_.receipt().params))};
    std::vector<Period> times;
    for (const std::size_t column : keys) {
      const auto periods = periods_in(column, rows);
      if (!periods || !merge_periods(times, *periods))
        dataset.dimensions.push_back(labels_in(column, rows));
    }
    std::vector<std::size_t> dated;
    std::ranges::copy_if(numbers_, std::back_inserter(dated), [&](std::size_t column) {
      Period own = times.empty() ? Period() : times.front();
      return names_[column].period && own.merge(*names_[column].period);
    });
    const Family family = dated.empty() ? find_family(names_, numbers_) : Family();
    if (!dated.empty()) add_periods(dated, dataset, times);
    if (!family.columns.empty()) add_family(family, dataset, times);
    for (const std::size_t column : numbers_) {
      if (!contains(dated, column) && !contains(family.columns, column))
        dataset.measures.push_back(
            {.columns = std::vector(dataset.blocks, column), .is_repeated = dataset.blocks > 1});
    }
    finish(std::move(dataset), std::move(times), family);
  }

  static void repeat_labels(Dataset& dataset) {
    dataset.block_dimension = dataset.dimensions.size();
    for (Dimension& dimension : dataset.dimensions) {
      const MemberIds block = dimension.member_of;
      for (std::size_t more = 1; more < dataset.blocks; ++more)
        dimension.member_of.insert(dimension.member_of.end(), block.begin(), block.end());
    }
  }

  static void add_family(const Family& family, Dataset& dataset, std::vector<Period>& times) {
    dataset.blocks = family.columns.size();
    dataset.measures.push_back({.columns = family.columns});
    repeat_labels(dataset);
    std::vector<std::string> cells;
    std::vector<Period> all_times;
    for (const std::string& label : family.labels) {
      cells.insert(cells.end(), dataset.source_rows.size(), label);
      all_times.insert(all_times.end(), times.begin(), times.end());
    }
    dataset.dimensions.push_back(label_dimension(cells));
    times = std::move(all_times);
  }

  // Adds the columns whose names hold periods, and repeats the rows for each period.
  void add_periods(std::span<const std::size_t> dated, Dataset& dataset,
                   std::vector<Period>& times) {
    std::vector<Period> periods;
    std::map<std::string, std::size_t> measures;
    for (const std::size_t column : dated) {
      if (!contains(periods, *names_[column].period)) periods.push_back(*names_[column].period);
    }
    dataset.blocks = periods.size();
    for (const std::size_t column : dated) {
      std::string key;
      for (const NameWord& word : names_[column].words) key += word.text + " ";
      const auto [measure, is_new] = measures.try_emplace(key, dataset.measures.size());
      if (is_new)
        dataset.measures.push_back({.columns = std::vector<std::size_t>(periods.size(), SIZE_MAX)});
      dataset.measures[measure->second]
          .columns[std::ranges::find(periods, *names_[column].period) - periods.begin()] = column;
    }
    std::vector<Period> all_times;
    for (const Period& period : periods) {
      for (std::size_t at = 0; at < dataset.source_rows.size(); ++at)
        all_times.emplace_back(times.empty() ? Period() : times[at]).merge(period);
    }
    repeat_labels(dataset);
    times = std::move(all_times);
  }

  void finish(Dataset dataset, std::vector<Period> times, const Family& family) {
    if (!times.empty()) {
      dataset.time = dataset.dimensions.size();
      dataset.dimensions.push_back(time_dimension(std::move(times)));
      dataset.dimensions.back().name = "period";
      dataset.dimensions.back().nouns = {"period"};
    }
    for (Dimension& dimension : dataset.dimensions) dimension.index_rows();
    for (Measure& measure : dataset.measures) {
      for (const std::size_t column : measure.columns) {
        for (const std::uint32_t row : dataset.source_rows)
          measure.values.push_back(column == SIZE_MAX ? NAN : value_of(table_.cell(row, column)));
      }
      const std::size_t column = std::ranges::min(measure.columns);
      ColumnMeaning meaning = meaning_of(table_, column);
      const bool is_family = contains(family.columns, column);
      if (is_family) meaning.title.clear();
      describe(measure, is_family ? family.name : names_[column].words, meaning);
    }
    tell_counts_from_money(dataset.measures);
    // Only the query tells whether `actual` and `budget` are of costs.
    const auto says = [&](const char* word) { return statement_.find(word) != std::string::npos; };
    const bool is_of_costs =
        std::ranges::any_of(std::array{"opex", "expens", "spend", "cost"}, says) &&
        !says("revenue");
    for (Measure& measure : dataset.measures) {
      if (is_of_costs && measure.has_word({"actual", "actuals", "variance"}))
        measure.traits |= Vocabulary::kBad;
    }
    datasets_.push_back(std::move(dataset));
  }

  const ResultTable& table_;
  std::string statement_;
  std::vector<ColumnName> names_;
  std::vector<std::size_t> keys_;
  std::vector<std::size_t> numbers_;
  std::vector<Dataset> datasets_;
};

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> Dataset::row_of(std::size_t source_row,
                                                                   std::size_t column) const {
  const auto row = std::ranges::lower_bound(source_rows, source_row);
  for (std::size_t at = 0; row != source_rows.end() && *row == source_row && at < measures.size();
       ++at) {
    const auto block = static_cast<std::size_t>(std::ranges::find(measures[at].columns, column) -
                                                measures[at].columns.begin());
    if (block < blocks)
      return std::pair((block * source_rows.size()) + (row - source_rows.begin()), at);
  }
  return std::nullopt;
}

std::vector<Dataset> datasets_of(const ResultTable& table) {
  return DatasetBuilder(table).build();
}

}  // namespace assay::reports::claims
