#include "query/files/values/column_profile.h"

#include <fmt/core.h>

#include <set>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/values/column_names.h"
#include "query/files/values/column_saving.h"
#include "query/files/values/column_type.h"
#include "query/files/values/unit_spelling.h"

namespace assay::files {
namespace {

// Such as "u" and a combining diaeresis, which looks like "ü" and does not equal it.
bool has_split_accents(std::string_view text) {
  // Composing changes no character below U+0300, and no plain Cyrillic letter.
  const auto may_change = [](unsigned char c) { return c >= 0xCC && c != 0xD0 && c != 0xD1; };
  return std::ranges::any_of(text, may_change) && compose_accents(text) != text;
}

// Whether the first word of `text` shows that it is no number, date, boolean or marker.
bool is_plain_word(std::string_view text) {
  constexpr std::size_t kLongestUnit = 3;
  std::size_t letters = 0;
  while (letters < text.size() && is_letter(text[letters])) ++letters;
  if (letters == 0 || is_space(text.back()) || is_missing_marker(text)) return false;
  if (letters == text.size())
    return !read_boolean(text, /*is_declared=*/false) && !read_infinity(text);
  std::string_view rest = text;
  return (letters > kLongestUnit || consume_unit(rest).empty()) && !has_date_shape(text);
}

// A number or a date that is written with full-width characters, in ordinary ones.
std::optional<std::string> narrowed_value(std::string_view text) {
  std::optional<std::string> narrow = without_full_width(text);
  const bool is_value = narrow && !is_plain_word(text) &&
                        (read_number(*narrow, DecimalMark::kPoint) || has_date_shape(*narrow));
  return is_value ? narrow : std::nullopt;
}

// The tally whose first value comes first in the file.
const Tally& earliest_of(std::initializer_list<const Tally*> tallies) {
  return *std::ranges::min(
      tallies, {}, [](const Tally* each) { return std::pair(each->count == 0, each->place); });
}

}  // namespace

ColumnProfile::ColumnProfile(std::string name, const TableOptions& options)
    : options_{.name = std::move(name),
               .decimal_mark = options.decimal_mark,
               .date_order = options.date_order,
               .time_zone = options.time_zone,
               .null_texts = options.null_values},
      may_hold_serials_(is_name_of_dates(options_.name)),
      currencies_(options_.name) {
  const auto type = options.types.find(options_.name);
  if (type == options.types.end()) return;
  options_.type_name = type->second;
  options_.type = plan_of_type(type->second);
  if (!options_.type) {
    throw unreadable(fmt::format("the option types gives column {} the unknown type {}; use {}",
                                 abbreviate(options_.name), abbreviate(type->second),
                                 kColumnTypeNames));
  }
}

[[gnu::noinline]] void ColumnProfile::observe(std::string_view text, std::uint64_t place) {
  text = trim(text);
  if (text.empty()) return;
  if (is_null_text(text, options_.null_texts)) {
    nulls_.add(text, place);
  } else if (is_missing_marker(text)) {
    markers_.add(text, place);
  } else if (const auto narrow = narrowed_value(text)) {
    observe(*narrow, place);
  } else if (options_.type) {
    currencies_.observe(text, place);
    observe_declared(text, place, *options_.type);
  } else if (const auto number = read_plain_number(text)) {
    numbers_.observe(*number, text, place);
    if (may_hold_serials_) observe_serial(text, place);
  } else if (const auto date = read_iso_date(text)) {
    dates_.observe(*date, text, place);
  } else {
    currencies_.observe(text, place);
    observe_spelled(text, place);
  }
}

[[gnu::noinline]] void ColumnProfile::observe_serial(std::string_view text, std::uint64_t place) {
  if (const auto date = read_serial_date(text)) serials_.observe(*date, text, place);
}

Encoded ColumnProfile::observe_and_encode(std::string_view text, std::uint64_t place,
                                          const ColumnPlan& plan, std::string& out) {
  if (!options_.type && !(options_.null_texts && is_null_text(text, options_.null_texts))) {
    if (plan.is_number()) return add_number(text, place, plan, out);
    if (plan.is_temporal()) return add_date(text, place, plan, out);
    if (plan.kind == ColumnPlan::Kind::kText && !currencies_.wants(text))
      return add_text(text, place, plan, out);
  }
  observe(text, place);
  return plan.try_encode(text, out);
}

[[gnu::flatten]] Encoded ColumnProfile::add_number(std::string_view text, std::uint64_t place,
                                                   const ColumnPlan& plan, std::string& out) {
  if (const auto number = read_plain_number(text)) {
    numbers_.observe(*number, text, place);
    if (may_hold_serials_ && number->integer_digits == 5) observe_serial(text, place);
    if (plan.append(*number, out)) return Encoded::kValue;
  } else {
    observe(text, place);
  }
  return plan.try_encode(text, out);
}

Encoded ColumnProfile::add_date(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                                std::string& out) {
  if (const auto date = read_iso_date(text)) {
    dates_.observe(*date, text, place);
    if (plan.append(*date, out)) return Encoded::kValue;
  } else {
    observe(text, place);
  }
  return plan.try_encode(text, out);
}

Encoded ColumnProfile::add_text(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                                std::string& out) {
  WordShapes::Shape shape;
  const bool has_shape = WordShapes::find_shape(text, shape);
  if (has_shape && word_shapes_.has(shape)) {
    words_.add(text, place);
    append_sized(out, text);
    return Encoded::kValue;
  }
  const std::uint64_t words = words_.count;
  is_plain_word(text) ? observe_word(text, place) : observe(text, place);
  if (has_shape && words_.count > words && word_shapes_.wants_more()) {
    // If any digits make a number or a date of a text, then ones do.
    std::string ones(text);
    std::ranges::replace_if(ones, is_digit, '1');
    ColumnProfile trial;
    trial.observe(ones, 0);
    if (trial.words_) word_shapes_.add(shape);
  }
  return plan.try_encode(text, out);
}

void ColumnProfile::observe_word(std::string_view text, std::uint64_t place) {
  words_.add(text, place);
  if (!split_accents_ && has_split_accents(text)) split_accents_.add(text, place);
}

void ColumnProfile::observe_spelled(std::string_view text, std::uint64_t place) {
  if (is_plain_word(text)) {
    observe_word(text, place);
    return;
  }
  if (may_hold_serials_) observe_serial(text, place);
  if (numbers_.observe(text, place, std::nullopt) || dates_.observe(text, place, options_)) return;
  if (read_boolean(text, /*is_declared=*/false)) {
    booleans_.add(text, place);
  } else if (is_code(text)) {
    codes_.add(text, place);
  } else if (!is_letter(text.front()) && is_decorated_number(text)) {
    measures_.add(text, place);
  } else {
    observe_word(text, place);
  }
}

void ColumnProfile::observe_declared(std::string_view text, std::uint64_t place,
                                     const ColumnPlan& type) {
  if (type.is_temporal()) {
    dates_.observe(text, place, options_);
  } else if (type.kind == ColumnPlan::Kind::kBool && read_boolean(text, /*is_declared=*/true)) {
    booleans_.add(text, place);
  } else if (!type.is_number() || !numbers_.observe(text, place, type)) {
    words_.add(text, place);
  }
}

void ColumnProfile::merge(const ColumnProfile& later, std::uint64_t place_offset) {
  numbers_.merge(later.numbers_, place_offset);
  dates_.merge(later.dates_, place_offset);
  serials_.merge(later.serials_, place_offset);
  currencies_.merge(later.currencies_, place_offset);
  for (Tally ColumnProfile::* tally :
       {&ColumnProfile::booleans_, &ColumnProfile::codes_, &ColumnProfile::measures_,
        &ColumnProfile::words_, &ColumnProfile::nulls_, &ColumnProfile::markers_,
        &ColumnProfile::split_accents_})
    (this->*tally).merge(later.*tally, place_offset);
}

json::Value ColumnProfile::save() const {
  return saving::save(*this);
}

void ColumnProfile::restore(const json::Value& saved) {
  saving::restore(saved, *this);
}

std::uint64_t ColumnProfile::value_count() const {
  return numbers_.count() + dates_.count() + booleans_.count + codes_.count + measures_.count +
         words_.count;
}

std::optional<DecimalMark> ColumnProfile::proven_mark() const {
  return numbers_.count() == value_count() ? numbers_.proven_mark() : std::nullopt;
}

std::optional<DateOrder> ColumnProfile::proven_order() const {
  return dates_.count() == value_count() ? dates_.proven_order() : std::nullopt;
}

ColumnVerdict ColumnProfile::decide(const ColumnContext& context) const {
  const ColumnCase column{options_, context};
  ColumnVerdict verdict =
      options_.type ? decide_declared(column, *options_.type) : decide_values(column);
  ColumnPlan& plan = verdict.plan;
  const bool is_text = plan.kind == ColumnPlan::Kind::kText;
  plan.is_declared = options_.type.has_value();
  plan.null_texts = options_.null_texts;
  // JSON has a null of its own, so the string "NULL" is meant as text.
  if (is_text && context.notation != Notation::kText && !plan.null_texts) {
    plan.null_texts.emplace();
  } else if (nulls_) {
    verdict.explain(fmt::format("has {} value(s) read as NULL, such as {}.", nulls_.count,
                                column.first_of(nulls_)));
  }
  currencies_.warn(column, verdict);
  if (!is_text && markers_) {
    verdict.warn(fmt::format("has {} value(s) read as NULL, such as {}.", markers_.count,
                             column.first_of(markers_)));
  }
  return verdict;
}

ColumnVerdict ColumnProfile::decide_declared(const ColumnCase& column,
                                             const ColumnPlan& type) const {
  if (type.kind == ColumnPlan::Kind::kText) return {};
  if (words_) return column.misfit(words_, options_.type_name);
  if (type.is_number()) return numbers_.decide(column);
  return type.is_temporal() ? dates_.decide(column) : ColumnVerdict{.plan = type};
}

ColumnVerdict ColumnProfile::decide_values(const ColumnCase& column) const {
  const std::uint64_t values = value_count();
  if (values == 0) return {};
  if (serials_.count() > 0 && serials_.count() + dates_.count() == values &&
      column.context.notation == Notation::kText)
    return decide_serials(column);
  if (numbers_.count() == values) return numbers_.decide(column);
  if (dates_.count() == values) return dates_.decide(column);
  if (booleans_.count < values) return decide_text(column);
  if (column.context.notation == Notation::kJsonStrings) return {};
  return {.plan = {.kind = ColumnPlan::Kind::kBool, .width = 1}};
}

ColumnVerdict ColumnProfile::decide_serials(const ColumnCase& column) const {
  DateProfile all = dates_;
  all.merge(serials_, 0);
  ColumnVerdict verdict = all.decide(column);
  if (!verdict.plan.is_temporal()) return verdict;
  verdict.plan.reads_serials = true;
  verdict.explain(
      fmt::format("has numbers such as {}, which are read as a spreadsheet's days from 1900.",
                  column.first_of(serials_.seen())));
  return verdict;
}

ColumnVerdict ColumnProfile::decide_text(const ColumnCase& column) const {
  const std::uint64_t values = value_count();
  if (codes_ && codes_.count + numbers_.count() == values)
    return {.note = fmt::format("stays text to keep codes such as {}.", column.first_of(codes_))};
  if (measures_ && measures_.count + numbers_.count() == values) {
    return ColumnVerdict::stays_text(
        fmt::format("{} has a unit that assay does not know. In SQL, splitByChar or extract can "
                    "part the number from it",
                    column.first_of(measures_)));
  }
  if ((numbers_.count() + measures_.count) * 2 >= values) {
    return column.misfit(earliest_of({&words_, &booleans_, &codes_, &measures_, &dates_.seen()}),
                         "a number");
  }
  if (dates_.count() * 2 >= values) {
    return column.misfit(earliest_of({&words_, &booleans_, &codes_, &measures_, &numbers_.seen()}),
                         "a date");
  }
  if (!split_accents_) return {};
  return {.warning = fmt::format("has text such as {} that is not in Unicode's composed form, so "
                                 "it differs from the same text typed. Compare it through "
                                 "normalizeUTF8NFC.",
                                 column.first_of(split_accents_))};
}

TableHabits habits_of(char separator, std::span<const ColumnProfile> columns) {
  TableHabits habits;
  if (separator == ',') habits.mark_of_separator = DecimalMark::kPoint;
  if (separator == ';') habits.mark_of_separator = DecimalMark::kComma;
  std::set<DecimalMark> marks;
  std::set<std::pair<DateOrder, char>> orders;
  for (const ColumnProfile& column : columns) {
    if (const auto mark = column.proven_mark()) marks.insert(*mark);
    if (const auto order = column.proven_order()) orders.emplace(*order, column.date_separator());
  }
  habits.has_decimal_commas = marks.contains(DecimalMark::kComma);
  if (marks.size() == 1) habits.mark_of_columns = *marks.begin();
  if (orders.size() == 1)
    std::tie(habits.order_of_columns, habits.date_separator) = *orders.begin();
  return habits;
}

}  // namespace assay::files
